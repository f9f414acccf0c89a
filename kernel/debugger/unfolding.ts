import { Archive } from './archive.ts'
import { aside } from './aside.ts'
import { Capture } from './capture.ts'
import type { Fold, OutlineEntry } from './folds.ts'
import type { Entry } from './journal.ts'
import { Run } from './run.ts'
import { scopes } from './scopes.ts'
import type { Segment } from './segment.ts'
import { StepLog } from './step-log.ts'

const SCRATCH_BYTES = 1 << 20

/** Makes the entries that a capture would, and keeps them out of every recording. */
class Transcriber extends Capture {
  readonly entries: Entry[] = []

  constructor() {
    super(new Run('', '', new StepLog(SCRATCH_BYTES)), new Archive(SCRATCH_BYTES), () => {})
  }

  protected override append(entry: Entry): void {
    this.entries.push(entry)
  }
}

function transcribe({ call, scope }: Fold): Entry[] {
  const transcriber = new Transcriber()
  aside(() => scopes.within(scope, () => call.unfold()), transcriber)
  return transcriber.entries
}

/** Puts in the ops of a segment's native steps. It gives the new place of each old place, or undefined if it has none. */
export function unfold(segment: Segment): number[] | undefined {
  const journal: readonly OutlineEntry[] = segment.journal
  if (!segment.hasFolds || segment.entries !== journal.length) return undefined
  const entries: Entry[] = []
  const places = [0]
  for (const entry of journal) {
    const { outlines } = entry
    for (const part of outlines?.fold.part(outlines.part, transcribe) ?? [entry]) entries.push(part)
    places.push(entries.length)
  }
  segment.rewrite(entries)
  return places
}
