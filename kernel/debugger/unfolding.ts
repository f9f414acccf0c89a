import type { GradientRequest } from '../runtime/hooks.ts'
import type { Tensor } from '../runtime/tensor.ts'
import type { FoldedCall } from '../runtime/tracing.ts'
import { Archive } from './archive.ts'
import { aside } from './aside.ts'
import { Capture } from './capture.ts'
import type { OutlineEntry, Transcript } from './folds.ts'
import type { Entry } from './journal.ts'
import type { Scope } from './provenance.ts'
import { Run } from './run.ts'
import { scopes } from './scopes.ts'
import type { Segment } from './segment.ts'
import { StepLog } from './step-log.ts'

const SCRATCH_BYTES = 1 << 20

/** Makes the entries that a capture would, and keeps them out of every recording. */
class Transcriber extends Capture {
  readonly entries: Entry[] = []
  readonly ended: Transcript['passes'][number][] = []
  private readonly starts: number[] = []

  constructor() {
    super(new Run('', '', new StepLog(SCRATCH_BYTES)), new Archive(SCRATCH_BYTES), () => {})
  }

  override backwardStarted(request: GradientRequest): void {
    this.starts.push(this.entries.length)
    super.backwardStarted(request)
  }

  /** The pass was measured and examined when it ran. */
  override backwardEnded(request: GradientRequest, gradients: readonly (Tensor | null)[] = []): void {
    const end = this.entries.push({ kind: 'backwardEnded', gradients })
    this.ended.push({ request, gradients, start: this.starts.pop()!, end })
  }

  protected override append(entry: Entry): void {
    this.entries.push(entry)
  }
}

/** `scope` is where the call was made. */
export function transcribe(call: FoldedCall, scope: Scope | undefined): Transcript {
  const transcriber = new Transcriber()
  aside(() => scopes.within(scope, () => call.unfold()), transcriber)
  return { entries: transcriber.entries, passes: transcriber.ended }
}

/** Puts in the ops of a segment's native steps. It gives the new place of each old place, or undefined if it has none. */
export function unfold(segment: Segment): number[] | undefined {
  const journal: readonly OutlineEntry[] = segment.journal
  if (!segment.hasFolds || segment.entries !== journal.length) return undefined
  const entries: Entry[] = []
  const places = [0]
  for (const entry of journal) {
    const { outlines } = entry
    for (const part of outlines?.fold.part(outlines.part) ?? [entry]) entries.push(part)
    places.push(entries.length)
  }
  segment.rewrite(entries)
  return places
}
