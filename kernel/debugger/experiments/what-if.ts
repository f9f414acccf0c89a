import { isFloat } from '../../../shared/dtype.ts'
import type { Change, ExperimentResponse, Outcome } from '../../../shared/recording/experiments.ts'
import { encode } from '../../runtime/leaves.ts'
import { Tensor, typeOf } from '../../runtime/tensor.ts'
import { gradientKey } from '../differentiate.ts'
import { differenceOf, numbersOf } from './differences.ts'
import { recordedGradients } from './program.ts'
import { Replay } from './replay.ts'
import type { Subject } from './subject.ts'

type Edit = Exclude<Change, { kind: 'cut' }>

const OPERATIONS: Readonly<Record<Edit['kind'], (old: number, amount: number) => number>> = {
  set: (_, amount) => amount,
  scale: (old, amount) => old * amount,
  add: (old, amount) => old + amount,
}

function edited(tensor: Tensor, { kind, element, amount }: Edit): Tensor {
  const { dims, dtype, size, home } = tensor
  if (element !== undefined && element >= size) throw new Error(`${typeOf(tensor)} has no element number ${element}.`)
  const numbers = Float64Array.from(numbersOf(tensor))
  const [from, to] = element === undefined ? [0, size] : [element, element + 1]
  for (let at = from; at < to; at++) numbers[at] = OPERATIONS[kind](numbers[at], amount)
  const result = new Tensor(dims, dtype, encode(numbers, dtype), home)
  const held = isFloat(dtype) ? numbers : numbersOf(result)
  const misfit = isFloat(dtype) ? undefined : numbers.find((number, at) => number !== held[at])
  if (misfit !== undefined) throw new Error(`${typeOf(tensor)} cannot hold ${misfit}.`)
  return result
}

/** Replays with some values changed and some edges cut, and sets the reported values beside the recorded ones. */
export function whatIf(subject: Subject, changes: readonly Change[], report: readonly number[]): ExperimentResponse {
  const { program } = subject
  const edits = new Map<number, (tensor: Tensor) => Tensor>()
  const cuts = new Set<string>()
  for (const change of changes) {
    const tensor = subject.tensorAt(change.value)
    if (change.kind === 'cut') {
      const step = program.steps.find(({ call }) => call.outputs.some(({ id }) => id === tensor.id))
      if (!step?.contributions.some(({ input }) => input === change.position)) {
        throw new Error('No gradient went back along this edge, so there is nothing to cut.')
      }
      cuts.add(`${step.call.outputs[0].id} ${change.position}`)
    } else {
      const earlier = edits.get(tensor.id) ?? ((it) => it)
      edits.set(tensor.id, (it) => edited(earlier(it), change))
    }
  }
  const replay = new Replay({ edits }).run(program.forward)
  const { gradients } = replay.backward(program, {
    isCut: ({ call }, position) => cuts.has(`${call.outputs[0].id} ${position}`),
  })
  const recorded = recordedGradients(program)
  const outcomes = report.flatMap((value): Outcome[] => {
    const tensor = subject.findTensor(value)
    if (tensor === undefined) return []
    const key = gradientKey(tensor)
    const gradient = differenceOf(recorded.get(key), gradients.get(key))
    return [{ value, forward: differenceOf(tensor, replay.get(tensor)), gradient }]
  })
  return { type: 'what-if', outcomes, caveats: subject.caveatsOf(replay) }
}
