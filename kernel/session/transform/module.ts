import MagicString from 'magic-string'
import { instrument, PROBES } from './instrument.ts'
import { parseTypeScript } from './parse.ts'
import type { Position } from './positions.ts'

/** Rewritten code, with what it takes to relate it to the text that the user wrote. */
export interface CompiledSource {
  readonly code: string
  readonly sites: readonly Position[]
  /** For `positionMapper`. */
  readonly rewrites: readonly string[]
}

/**
 * Turns one of the user's files into an instrumented ES module. Its probes come from its first import, so that they
 * are there even when a circular import calls one of its functions early.
 */
export function compileModule(source: string, probesSpecifier: string, path: string): CompiledSource {
  const parsed = parseTypeScript(source.replace(/^#!/, '//'), { path, isCell: false })
  const text = new MagicString(parsed.javascript)
  const sites = instrument(text, parsed)
  // TypeScript's `import x = require(…)` and `export =` come out as CommonJS.
  if (/^\s*(export\s+)?import\s+[\w$]+\s*=\s*require\s*\(/m.test(source) && !/\brequire\s*=/.test(source)) {
    text.prepend("const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);")
  }
  if (/^\s*export\s*=/m.test(source) && parsed.javascript.includes('module.exports')) {
    text.prepend('const module = {};').append('\nexport default module.exports')
  }
  text.prepend(`import ${PROBES} from ${JSON.stringify(probesSpecifier)};`)
  return { code: text.toString(), sites, rewrites: [text.generateMap({ hires: 'boundary' }).mappings, parsed.mappings] }
}
