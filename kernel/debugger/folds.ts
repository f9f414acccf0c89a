/**
 * A traced step that ran as one native call leaves only an outline in the journal: its tapes, gradients and updates.
 * When someone looks, it runs again op by op, and each entry of the outline gives way to its part of the whole.
 */
import type { FoldedCall } from '../runtime/tracing.ts'
import type { Entry } from './journal.ts'
import type { Scope } from './provenance.ts'

export type OutlineEntry = Entry & { outlines?: { readonly fold: Fold; readonly part: number } }

export class Fold {
  private readonly kinds: Entry['kind'][] = []
  private parts: Entry[][] | undefined

  /** `scope` is where the call was made. */
  constructor(
    readonly call: FoldedCall,
    readonly scope: Scope | undefined,
  ) {}

  /** Marks an entry as the next of the outline, and tells whether it is the first. */
  mark(entry: OutlineEntry): boolean {
    entry.outlines = { fold: this, part: this.kinds.length }
    return this.kinds.push(entry.kind) === 1
  }

  /** The entries since the one before in the outline. `transcribe` runs the call again, and gives all its entries. */
  part(index: number, transcribe: (fold: Fold) => readonly Entry[]): readonly Entry[] {
    if (this.parts === undefined) {
      const parts = this.kinds.map((): Entry[] => [])
      let at = 0
      for (const entry of transcribe(this)) {
        parts[at].push(entry)
        if (entry.kind === this.kinds[at] && at < parts.length - 1) at++
      }
      this.parts = parts
    }
    return this.parts[index]
  }
}
