import type { Extension } from '@codemirror/state'
import { completion } from './completion.ts'
import { explanations } from './explanations.ts'
import './language.css'
import { warnings } from './warnings.ts'

export { useLanguageFailure } from './requests.ts'

/** Completions, documentation, signatures and type warnings for a code cell's editor. */
export function languageHelp(cell: string): Extension {
  return [completion(cell), explanations(cell), warnings(cell)]
}
