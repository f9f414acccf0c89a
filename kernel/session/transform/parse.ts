import { type Program, parse } from 'acorn'
import { transform } from 'sucrase'
import { type SourceFile, transpile } from './compiler.ts'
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
  readonly javascript: string
  readonly program: Program
  /** Source map mappings from `javascript` back to the source. */
  readonly mappings: string
  /** Whether it took TypeScript's compiler, which also rearranges the code. */
  readonly isCompiled: boolean
  /** Whether a name is one of the compiler's helpers or temporaries, and not the user's. */
  readonly isGenerated: (name: string) => boolean
}

function syntaxError(error: unknown, locate: (line: number, column: number) => Position): unknown {
  const { loc, message } = error as { loc?: { line: number; column: number }; message: string }
  if (loc === undefined) return error
  const reason = message.replace(/^Error transforming [^:]*: /, '').replace(/ \(\d+:\d+\)$/, '')
  return new SourceSyntaxError(reason, locate(loc.line, loc.column))
}

/** Sucrase would drop a namespace as if it held only types, and would leave `using` as it is. */
const NEEDS_COMPILER =
  /\b(namespace|module)\s+[\p{ID_Continue}$.]+\s*(\{|\/[/*])|\busing[ \t]+[\p{ID_Continue}$]+\s*([=:]|of\b)/u

function parseJavaScript(source: string, javascript: string, mappings: string, isCompiled: boolean): ParsedSource {
  try {
    const program = parse(javascript, { ecmaVersion: 'latest', sourceType: 'module', locations: true })
    const words = isCompiled ? new Set(source.match(/[\p{ID_Continue}$]+/gu)) : undefined
    return { javascript, program, mappings, isCompiled, isGenerated: (name) => words?.has(name) === false }
  } catch (error) {
    throw syntaxError(error, (line, column) => originalPosition([mappings], { line, column: column + 1 }))
  }
}

/** The quick way, which serves nearly all code. */
export function stripTypes(source: string, { isCell }: SourceFile): ParsedSource {
  let stripped
  try {
    stripped = transform(source, {
      transforms: ['typescript'],
      disableESTransforms: true,
      keepUnusedImports: isCell,
      filePath: 'source.ts',
      sourceMapOptions: { compiledFilename: 'source.js' },
    })
  } catch (error) {
    throw syntaxError(error, (line, column) => ({ line, column }))
  }
  return parseJavaScript(source, stripped.code, stripped.sourceMap!.mappings, false)
}

function compile(source: string, file: SourceFile): ParsedSource {
  const { javascript, mappings, error } = transpile(source, file)
  if (error) throw new SourceSyntaxError(error.message, { line: error.line, column: error.column })
  return parseJavaScript(source, javascript, mappings, true)
}

export function parseTypeScript(source: string, file: SourceFile): ParsedSource {
  if (NEEDS_COMPILER.test(source) || file.path.endsWith('.tsx')) return compile(source, file)
  try {
    return stripTypes(source, file)
  } catch (quick) {
    try {
      return compile(source, file)
    } catch (thorough) {
      // If the compiler got further, what stopped the quick way was no mistake.
      if (!(quick instanceof SourceSyntaxError && thorough instanceof SourceSyntaxError)) throw quick
      const lead = thorough.position.line - quick.position.line || thorough.position.column - quick.position.column
      throw lead > 0 ? thorough : quick
    }
  }
}
