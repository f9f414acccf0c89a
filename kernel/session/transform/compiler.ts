// TypeScript's own compiler, for the syntax that takes more than removing types. It is loaded on first use.
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import type * as TypeScript from 'typescript/sync'

type Options = NonNullable<TypeScript.TranspileOptions['compilerOptions']>

export interface SourceFile {
  readonly path: string
  /** A cell keeps the imports that it does not use, since a later cell may. */
  readonly isCell: boolean
}

export interface Transpiled {
  readonly javascript: string
  readonly mappings: string
  /** The first syntax error. Its line and column start at 1. */
  readonly error?: { readonly message: string; readonly line: number; readonly column: number }
}

/** The options of a tsconfig.json that change what code means. */
const OBEYED = [
  'experimentalDecorators',
  'emitDecoratorMetadata',
  'jsxFactory',
  'jsxFragmentFactory',
  'jsxImportSource',
] as const

const require = createRequire(import.meta.url)

function nearestConfig(folder: string): string | undefined {
  const path = join(folder, 'tsconfig.json')
  if (existsSync(path)) return path
  return dirname(folder) === folder ? undefined : nearestConfig(dirname(folder))
}

export function transpile(source: string, { path, isCell }: SourceFile): Transpiled {
  const ts = require('typescript/sync') as typeof TypeScript
  const api = new ts.API({ cwd: dirname(path) })
  try {
    const config = nearestConfig(dirname(path))
    const own = config === undefined ? {} : api.parseConfigFile(config).options
    const options: Options = {
      ...Object.fromEntries(OBEYED.map((name) => [name, own[name]])),
      jsx: own.jsx === ts.JsxEmit.React ? own.jsx : ts.JsxEmit.ReactJSX,
      target: ts.ScriptTarget.ES2022,
      module: ts.ModuleKind.Preserve,
      moduleDetection: ts.ModuleDetectionKind.Force,
      verbatimModuleSyntax: isCell,
      noEmitHelpers: true,
      sourceMap: true,
    }
    const fileName = path.endsWith('.tsx') ? 'source.tsx' : 'source.ts'
    const compile = (compilerOptions: Options): TypeScript.TranspileOutput =>
      api.transpileModule(source, { compilerOptions, fileName, reportDiagnostics: true })
    // Only the older kind of decorator can stand on a parameter. The standard kind would drop it without a word.
    const older = source.includes('@') ? compile({ ...options, experimentalDecorators: true }) : undefined
    const output = older?.outputText.includes('__param(') ? older : compile(options)
    const fault = output.diagnostics?.find(({ startPosition }) => startPosition !== undefined)
    return {
      javascript: output.outputText.replace(/\/\/# sourceMappingURL=.*\s*$/, ''),
      mappings: (JSON.parse(output.sourceMapText!) as { mappings: string }).mappings,
      error: fault && {
        message: fault.text,
        line: fault.startPosition!.line + 1,
        column: fault.startPosition!.character + 1,
      },
    }
  } finally {
    api.close()
  }
}

/** The functions that compiled code calls for decorators and `using`, such as `__esDecorate`. */
export function compilerHelpers(): object {
  return require('tslib') as object
}
