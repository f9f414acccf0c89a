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
export function compileModule(source: string, probesSpecifier: string): CompiledSource {
  const parsed = parseTypeScript(source.replace(/^#!/, '//'), false)
  const text = new MagicString(parsed.javascript)
  const sites = instrument(text, parsed)
  text.prepend(`import ${PROBES} from ${JSON.stringify(probesSpecifier)};`)
  return { code: text.toString(), sites, rewrites: [text.generateMap({ hires: 'boundary' }).mappings, parsed.mappings] }
}
