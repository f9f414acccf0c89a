import { existsSync, realpathSync } from 'node:fs'
import { isAbsolute } from 'node:path'
import type { Finding, FindingKind } from '../../shared/findings/finding.ts'
import { findingsText } from '../../shared/findings/text.ts'
import type { Notebook } from '../../shared/notebook/document.ts'
import type { KernelEvent } from '../../shared/protocol/kernel.ts'
import type { FlightRecorder } from '../debugger/index.ts'
import { labelOfPath } from '../session/error-report.ts'
import { CommandError } from './command-error.ts'
import { fileWriter } from './output-file.ts'

const REPORT_VERSION = 1

/** Like `fileWriter`, for the report on the program at this real path. */
export function reportWriter(given: string, program: string): (make: () => string) => boolean {
  if (existsSync(given) && realpathSync(given) === program) {
    throw new CommandError(`--report would overwrite ${given}, which is the program itself.`)
  }
  const write = fileWriter(given)
  return (make) => write(() => Buffer.from(make()))
}

/** Gathers the findings of a program's runs, for printing and for `--report`. */
export class FindingsReport {
  private readonly ignored: readonly FindingKind[]
  /** By run. The recorder forgets old runs, and a long notebook's first cells still count. */
  private readonly byRun: Map<number, readonly Finding[]> = new Map()

  constructor(ignored: readonly FindingKind[]) {
    this.ignored = ignored
  }

  listen(event: KernelEvent): void {
    if (event.type !== 'tape' || event.event.type !== 'run') return
    this.byRun.set(event.event.run.id, event.event.run.findings ?? [])
  }

  /** In the order of the runs. A fault that several cells meet is listed once. */
  get findings(): Finding[] {
    const all = new Map<string, Finding>()
    for (const finding of [...this.byRun].sort(([a], [b]) => a - b).flatMap(([, findings]) => findings)) {
      const key = JSON.stringify([finding.kind, finding.cause, finding.source, finding.line])
      if (!all.has(key) && !this.ignored.includes(finding.kind)) all.set(key, finding)
    }
    return [...all.values()]
  }

  text(recorder: FlightRecorder): string {
    const { findings } = this
    if (findings.length === 0) return ''
    const hasColor = process.stdout.isTTY && process.stdout.hasColors()
    const count = `${findings.length} ${findings.length === 1 ? 'finding' : 'findings'}`
    return `\n${findingsText(findings, { codeOf: (source) => recorder.codeOf(source), hasColor })}\n${count}\n`
  }

  json(notebook: Notebook | undefined): string {
    const cells = notebook?.cells.filter(({ type }) => type === 'code').map(({ id }) => id) ?? []
    const findings = this.findings.map(({ kind, cause, op, source, line, column, step, sources, message, hint }) => {
      const isCell = cells.includes(source)
      const place = isCell
        ? { cell: cells.indexOf(source) + 1, cellId: source }
        : { file: isAbsolute(source) ? labelOfPath(source) : source }
      return { kind, cause, op, ...place, line, column, step, sources, message, hint }
    })
    return `${JSON.stringify({ version: REPORT_VERSION, findings }, undefined, 2)}\n`
  }
}
