import type { Frozen } from '../journal.ts'
import type { Segment } from '../segment.ts'
import { sites } from '../sites.ts'
import { type Program, programOf } from './program.ts'
import type { Replay } from './replay.ts'

/** A recording under experiment: its program, and the way between the program's tensors and a viewer's rows. */
export class Subject {
  readonly program: Program
  private readonly segment: Segment
  private ids: Float64Array | undefined

  constructor(segment: Segment, pass: number | undefined) {
    this.segment = segment
    this.program = programOf(segment, pass)
  }

  rowOf({ id }: Frozen): number {
    return this.segment.index().values.find(id)!
  }

  /** Undefined for a value that plays no part, such as one made after the target. */
  findTensor(row: number): Frozen | undefined {
    this.ids ??= this.segment.index().values.build().tensor
    if (row >= this.ids.length) throw new Error(`This recording has no value number ${row}.`)
    return this.program.tensors.get(this.ids[row])
  }

  tensorAt(row: number): Frozen {
    const tensor = this.findTensor(row)
    if (tensor !== undefined) return tensor
    throw new Error(
      'This value was made after the target, or by the backward pass. Select one that leads to the target.',
    )
  }

  /** What a replay could not follow, as sentences. */
  caveatsOf(replay: Replay): string[] {
    const { tensors, readOuts, steps, makers } = this.program
    const caveats: string[] = []
    const lines = new Set<number | undefined>()
    for (const [id, site] of readOuts) {
      // A tensor that is not the program's was made by a gradient rule.
      if (!tensors.has(id) || replay.isChanged(tensors.get(id)!)) lines.add(sites.get(site)?.line)
    }
    if (lines.size > 0) {
      const known = [...lines].filter((line) => line !== undefined).slice(0, 5)
      const where = known.length === 0 ? '' : ` on line${known.length > 1 ? 's' : ''} ${known.join(', ')}`
      caveats.push(`Values were read out to JavaScript${where}. Whatever was made of them keeps its recorded value.`)
    }
    if (steps.some(({ call, rule }) => rule !== undefined && !makers.has(call.outputs[0].id))) {
      caveats.push('A function with its own gradient ran before this recording, and keeps its recorded result.')
    }
    for (const op of replay.notRun) caveats.push(`${op} is not run again, and keeps its recorded result.`)
    for (const op of replay.notConverted) caveats.push(`${op} does not take ${replay.dtype}, and ran as recorded.`)
    return caveats
  }
}
