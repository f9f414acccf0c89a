import type { Notebook } from './document.ts'
import type { UserEdit } from './edits.ts'

/**
 * A server may be killed after it has stored some typing and before the page hears so. Sent to the next server, that
 * would be merged in a second time, so each cell's typing is skipped up to the text that the server has.
 */
export function withoutApplied<Item extends { readonly edit: UserEdit }>(
  { cells }: Notebook,
  pending: readonly Item[],
): Item[] {
  const sources = new Map(cells.map(({ id, source }) => [id, source]))
  const reached = new Map<string, number>()
  for (const [index, { edit }] of pending.entries()) {
    if (edit.type === 'set-source' && edit.source === sources.get(edit.cell)) reached.set(edit.cell, index)
  }
  return pending.filter(({ edit }, index) => edit.type !== 'set-source' || index > (reached.get(edit.cell) ?? -1))
}
