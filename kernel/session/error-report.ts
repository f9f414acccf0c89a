import { existsSync, readFileSync } from 'node:fs'
import { isAbsolute, relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { inspect, types } from 'node:util'
import { codeFrame } from '../../shared/code-frame.ts'
import { clipText, type ErrorOutput, noticeOutput } from '../../shared/notebook/outputs.ts'
import { PROBES } from './transform/instrument.ts'
import type { Position } from './transform/positions.ts'

/** A cell as it was run, or one of the user's files. */
export interface UserSource {
  readonly label: string
  readonly text: string
  /** From a position in the code that ran to one in `text`. */
  readonly toOriginal: (position: Position) => Position
}

export interface ErrorReport {
  readonly output: ErrorOutput
  /** The lines of user code that were running, innermost first. */
  readonly frames: readonly Frame[]
}

interface Frame {
  readonly functionName?: string
  readonly label: string
  readonly position: Position
  /** Absent for a library's frame. */
  readonly source?: UserSource
}

const SESSION_FILES = new URL('.', import.meta.url).href
const FRAME = /^\s+at (?:async )?(?:(.*?) \()?(.+?):(\d+):(\d+)\)?$/
const SHOWN_FRAMES = 10
const MAX_CAUSES = 3

/** A path as short as it can be without climbing out of the working folder. */
export function labelOfPath(path: string): string {
  const short = relative(process.cwd(), path)
  return short.startsWith('..') || isAbsolute(short) ? path : short
}

/** Takes the traces of the cell transform out of V8's messages. */
function cleanMessage(message: string): string {
  return message
    .replace(/^Cannot assign to read only property '(.+)' of object '#<Object>'$/, (whole, name: string) =>
      Object.getOwnPropertyDescriptor(globalThis, name)?.writable === false
        ? `Assignment to constant variable "${name}".`
        : whole,
    )
    .replace(new RegExp(`${PROBES}\\w*\\.\\w+(\\(\\.\\.\\.\\))?`, 'g'), '(intermediate value)')
}

/** An import of a name that is not exported fails before the file runs. Node puts its place at the top of the stack. */
function linkFrames(error: Error): Frame[] {
  const [, url, line] = /^(file:.+):(\d+)\n/.exec(String(error.stack)) ?? []
  if (url === undefined || !existsSync(new URL(url))) return []
  const [label, text] = [labelOfPath(fileURLToPath(url)), readFileSync(new URL(url), 'utf8')]
  const position = { line: Number(line), column: 1 }
  return [{ label, position, source: { label, text, toOriginal: () => position } }]
}

/** Relates errors to the text that the user wrote. */
export class ErrorReporter {
  /** By the URL that stack traces show. */
  private readonly sources: Map<string, UserSource> = new Map()

  addSource(url: string, source: UserSource): void {
    this.sources.set(url, source)
  }

  /** `compiling` is the source to blame for a syntax error that names no file. */
  report(thrown: unknown, compiling?: UserSource): ErrorReport {
    try {
      return this.describe(thrown, compiling)
    } catch {
      // Anything can be thrown, even an error whose own getters throw. The run must end all the same.
      return { output: noticeOutput('Error', 'A value was thrown that cannot be shown.'), frames: [] }
    }
  }

  private describe(thrown: unknown, compiling: UserSource | undefined): ErrorReport {
    if (!types.isNativeError(thrown) && !(thrown instanceof Error)) {
      const evalue = clipText(inspect(thrown))
      const traceback = `Uncaught ${evalue}`.split('\n')
      return { output: { output_type: 'error', ename: 'Uncaught', evalue, traceback }, frames: [] }
    }
    const [ename, evalue] = [String(thrown.name), clipText(this.withOwnPlaces(cleanMessage(String(thrown.message))))]
    const frames = [...this.syntaxFrames(thrown, compiling), ...this.stackFrames(thrown)]
    const own = frames.filter((frame) => frame.source !== undefined)
    const traceback = (evalue === '' ? ename : `${ename}: ${evalue}`).split('\n')
    if (own.length > 0) traceback.push('', ...codeFrame(own[0].source!.text, own[0].position))
    // What called the user's outermost frame is only how we ran it.
    const depth = own.length > 0 ? frames.indexOf(own.at(-1)!) + 1 : frames.length
    for (const { functionName, label, position } of frames.slice(0, Math.min(depth, SHOWN_FRAMES))) {
      const place = `${label}:${position.line}:${position.column}`
      traceback.push(`    at ${functionName ? `${functionName} (${place})` : place}`)
    }
    let { cause } = thrown
    for (let count = 0; cause !== undefined && count < MAX_CAUSES; count++) {
      traceback.push(`Caused by ${clipText(cause instanceof Error ? String(cause) : inspect(cause))}`)
      cause = cause instanceof Error ? cause.cause : undefined
    }
    return { output: { output_type: 'error', ename, evalue, traceback }, frames: own }
  }

  /** A deferred error names the place that queued its op, as the stack has it. */
  private withOwnPlaces(message: string): string {
    return message.replace(
      /(?<=was queued at )(.+):(\d+):(\d+)/,
      (whole, url: string, line: string, column: string) => {
        const source = this.sources.get(url)
        return source
          ? `${source.label}, line ${source.toOriginal({ line: Number(line), column: Number(column) }).line}`
          : whole
      },
    )
  }

  private syntaxFrames(error: Error, compiling: UserSource | undefined): Frame[] {
    const { position, file } = error as { position?: Position; file?: { path: string; text: string } }
    if (error.name !== 'SyntaxError') return []
    if (position?.line === undefined) return linkFrames(error)
    const source = file ? { label: labelOfPath(file.path), text: file.text, toOriginal: () => position } : compiling
    return source ? [{ label: source.label, position, source }] : []
  }

  private stackFrames(error: Error): Frame[] {
    const frames: Frame[] = []
    for (const text of String(error.stack).split('\n')) {
      const [, name, url, line, column] = FRAME.exec(text) ?? []
      if (url === undefined || url.startsWith('node:') || url.includes(SESSION_FILES)) continue
      const source = this.sources.get(url)
      const position = { line: Number(line), column: Number(column) }
      const isAnonymous = name === undefined || /(^|\.)(eval|<anonymous>)$/.test(name) || name.includes(PROBES)
      const functionName = isAnonymous ? undefined : name
      const label = source?.label ?? labelOfPath(url.startsWith('file:') ? fileURLToPath(url) : url)
      frames.push({ functionName, label, source, position: source?.toOriginal(position) ?? position })
    }
    return frames
  }
}
