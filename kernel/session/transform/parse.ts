import { type Program, parse } from 'acorn'
import { transform } from 'sucrase'
import { type Position, originalPosition } from './positions.ts'

/** Source text that is not TypeScript. */
export class SourceSyntaxError extends SyntaxError {
  readonly position: Position

  constructor(message: string, position: Position) {
    super(message)
    this.position = position
  }
}

export interface ParsedSource {
  /** The source without its types. Every token is on the line that it came from. */
  readonly javascript: string
  readonly program: Program
  /** Source map mappings from `javascript` back to the source. */
  readonly mappings: string
}

function syntaxError(error: unknown, locate: (line: number, column: number) => Position): unknown {
  const { loc, message } = error as { loc?: { line: number; column: number }; message: string }
  if (loc === undefined) return error
  const reason = message.replace(/^Error transforming [^:]*: /, '').replace(/ \(\d+:\d+\)$/, '')
  return new SourceSyntaxError(reason, locate(loc.line, loc.column))
}

/** Sucrase drops a namespace as if it held only types, which would lose code without a word. */
function refuseNamespaces(source: string, javascript: string): void {
  if (!source.includes('namespace')) return
  const stripped = javascript.split('\n')
  const lines = source.split('\n')
  lines.forEach((line, index) => {
    const indent = /^(\s*)(export\s+)?namespace\s+[\w$.]+\s*\{/.exec(line)?.[1]
    if (indent === undefined || stripped[index].includes('namespace')) return
    const end = line.includes('}') ? index : lines.findIndex((last, at) => at > index && last.startsWith(`${indent}}`))
    if (!/\b(const|let|var|function|class|enum)\s/.test(lines.slice(index, end + 1).join('\n'))) return
    const message = 'A namespace that holds values is not supported. Use an object, or a file of its own.'
    throw new SourceSyntaxError(message, { line: index + 1, column: indent.length + 1 })
  })
}

/** `keepUnusedImports` is for cells, whose imports a later cell may use. */
export function parseTypeScript(source: string, keepUnusedImports: boolean): ParsedSource {
  let stripped
  try {
    stripped = transform(source, {
      transforms: ['typescript'],
      disableESTransforms: true,
      keepUnusedImports,
      filePath: 'source.ts',
      sourceMapOptions: { compiledFilename: 'source.js' },
    })
  } catch (error) {
    throw syntaxError(error, (line, column) => ({ line, column }))
  }
  const javascript = stripped.code
  const { mappings } = stripped.sourceMap!
  refuseNamespaces(source, javascript)
  try {
    const program = parse(javascript, { ecmaVersion: 'latest', sourceType: 'module', locations: true })
    return { javascript, program, mappings }
  } catch (error) {
    throw syntaxError(error, (line, column) => originalPosition([mappings], { line, column: column + 1 }))
  }
}
