/**
 * A traced step that ran as one native call leaves only an outline in the journal: its tapes, gradients and updates.
 * When someone looks, it runs again op by op, and each entry of the outline gives way to its part of the whole.
 */
import type { GradientRequest } from '../runtime/hooks.ts'
import type { Tensor } from '../runtime/tensor.ts'
import type { Entry } from './journal.ts'

export type OutlineEntry = Entry & { outlines?: { readonly fold: Fold; readonly part: number } }

/** A backward pass as it would have ended eagerly: it began at `journal[start]`, and nothing comes after it. */
export interface TranscribedPass {
  readonly request: GradientRequest
  readonly gradients: readonly (Tensor | null)[]
  readonly journal: readonly Entry[]
  readonly start: number
}

/** All that the recorder would have heard of a step. The passes are in the order of their ends. */
export interface Transcript {
  readonly entries: readonly Entry[]
  readonly passes: readonly (Omit<TranscribedPass, 'journal'> & { readonly end: number })[]
}

export class Fold {
  /** How many backward passes of the outline have ended. */
  passes: number = 0
  private readonly kinds: Entry['kind'][] = []
  private parts: Entry[][] | undefined

  /** `transcribe` runs the call again. What it gives is kept only for a recording, whose memory is counted. */
  constructor(
    readonly ops: number,
    readonly transcribe: () => Transcript,
  ) {}

  /** Marks an entry as the next of the outline, and tells whether it is the first. */
  mark(entry: OutlineEntry): boolean {
    entry.outlines = { fold: this, part: this.kinds.length }
    if (entry.kind === 'backwardEnded') this.passes++
    return this.kinds.push(entry.kind) === 1
  }

  /** The entries since the one before in the outline. */
  part(index: number): readonly Entry[] {
    if (this.parts === undefined) {
      const parts = this.kinds.map((): Entry[] => [])
      let at = 0
      for (const entry of this.transcribe().entries) {
        parts[at].push(entry)
        if (entry.kind === this.kinds[at] && at < parts.length - 1) at++
      }
      this.parts = parts
    }
    return this.parts[index]
  }

  /** One of the step's backward passes, with its ops. `recorded` is the journal that has the outline. */
  pass(index: number, recorded: readonly OutlineEntry[]): TranscribedPass {
    const { entries, passes } = this.transcribe()
    const { end, start, ...pass } = passes[index]
    const first = recorded.findIndex(({ outlines }) => outlines?.fold === this)
    const before = recorded.slice(0, Math.max(first, 0))
    return { ...pass, journal: [...before, ...entries.slice(0, end)], start: before.length + start }
  }
}
