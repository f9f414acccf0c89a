/** Checks a pass against finite differences: rule by rule, and from a value all the way to the target. */
import { isFloat } from '../../../shared/dtype.ts'
import {
  type ExperimentResponse,
  MAX_REPORTED,
  type RuleCheck,
  type ValueCheck,
} from '../../../shared/recording/experiments.ts'
import { sizeOf } from '../../../shared/shape.ts'
import { add, mul, onesLike, sub } from '../../ops/algebra.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { gradientKey } from '../differentiate.ts'
import type { Frozen } from '../journal.ts'
import { checkRule, precisionOf } from './check-rule.ts'
import { numbersOf, relativeChange } from './differences.ts'
import { bodyOf, type Instruction, instructionsFor, type Program, recordedGradients } from './program.ts'
import { type Pulled, Replay, type ReplayOptions } from './replay.ts'
import { compareAt, mostTelling, type Probe } from './slopes.ts'
import type { Subject } from './subject.ts'

/** The kernel does nothing else during a request, so long checks come in slices. */
const SLICE_MS = 1000
const MAX_SEARCH_MS = 5000

type Follows = NonNullable<ReplayOptions['follows']>

/** Whether the pass sent a gradient back along an instruction's input. A custom gradient's body counts as one op. */
function tapedWays(program: Program): Follows {
  const positions = new Map<Instruction, ReadonlySet<number> | 'all'>()
  for (const { call, contributions, rule } of program.steps) {
    const sent = new Set(contributions.map(({ input }) => input))
    if (rule === undefined) positions.set(program.makers.get(call.outputs[0].id)!, sent)
    else for (const instruction of bodyOf(program, call)) positions.set(instruction, 'all')
  }
  return (instruction, position) => {
    const followed = positions.get(instruction)
    return followed === 'all' || (followed?.has(position) ?? false)
  }
}

/** The whole pass in float64, for checking the gradients of values. */
class WholePass {
  private readonly subject: Subject
  private readonly base: Replay
  private readonly pulled: Pulled
  private readonly recorded: ReadonlyMap<number, Frozen>
  private readonly deadline: number = performance.now() + MAX_SEARCH_MS

  constructor(subject: Subject) {
    this.subject = subject
    this.base = new Replay({ dtype: 'float64' }).run(subject.program.forward)
    this.pulled = this.base.backward(subject.program)
    this.recorded = recordedGradients(subject.program)
  }

  get isOutOfTime(): boolean {
    return performance.now() > this.deadline
  }

  check(tensor: Frozen, element: number = mostTelling(this.pulled.gradients.get(gradientKey(tensor)))): ValueCheck {
    const recorded = this.recorded.get(gradientKey(tensor))
    const slopes = compareAt(this.probe(tensor), element)
    const found = { ...slopes, value: this.subject.rowOf(tensor), recorded: recorded && numbersOf(recorded)[element] }
    if (slopes.verdict !== 'disagrees' && slopes.verdict !== 'non-finite') return found
    const follows = tapedWays(this.subject.program)
    if (slopes.verdict === 'disagrees' && compareAt(this.probe(tensor, follows), element).verdict !== 'disagrees') {
      return { ...found, untapedAt: this.firstUntaped(tensor, follows) }
    }
    const culprit = this.firstFault(this.moved(tensor, this.base.get(tensor), follows))
    return culprit?.verdict === 'unchecked' ? { ...found, verdict: 'unchecked', culprit } : { ...found, culprit }
  }

  /** A variable has one gradient for all the values that it held, so all of them move. */
  private moved(tensor: Frozen, point: Tensor, follows?: Follows): Replay {
    const { base } = this
    const { tensors, forward } = this.subject.program
    const edits = new Map<number, () => Tensor>([[tensor.id, () => point]])
    for (const other of tensor.owner === undefined ? [] : tensors.values()) {
      if (other.owner !== tensor.owner || other.id === tensor.id) continue
      edits.set(other.id, () => add(base.get(other), sub(point, base.get(tensor))))
    }
    return new Replay({ base, edits, follows, isNudge: true }).run(forward)
  }

  private probe(tensor: Frozen, follows?: Follows): Probe {
    const { program } = this.subject
    const { base } = this
    // A target that the tape never saw gets no seed.
    const unseeded = program.targets.filter(
      ({ id, dtype }) => isFloat(dtype) && !program.seeds.some((it) => it.tensor.id === id),
    )
    const targets = [...program.seeds.map((seed) => seed.tensor), ...unseeded]
    const weights = [
      ...program.seeds.map(({ gradient }) => base.get(gradient)),
      ...unseeded.map((target) => onesLike(base.get(target))),
    ]
    const isAsSeeded = (given: readonly Tensor[]): boolean =>
      given.every((weight, at) => relativeChange(numbersOf(weights[at]), numbersOf(weight)) === 0)
    return {
      point: base.get(tensor),
      results: targets.map((target) => base.get(target)),
      weights,
      evaluate: (point) => {
        const replay = this.moved(tensor, point, follows)
        return targets.map((target) => replay.get(target))
      },
      pullBack: (given) => {
        const { gradients } = isAsSeeded(given) ? this.pulled : base.backward(program, { seeds: given })
        return gradients.get(gradientKey(tensor)) ?? null
      },
      ...precisionOf(program.steps, base),
    }
  }

  /** The first value that takes a change on to a target by a way that no gradient came back. */
  private firstUntaped(tensor: Frozen, follows: Follows): number | undefined {
    const { makers, targets } = this.subject.program
    const taped = this.moved(tensor, this.base.get(tensor), follows)
    const candidates = instructionsFor(
      makers,
      targets.map(({ id }) => id),
    ).filter((instruction) =>
      instruction.inputs.some((input, at) => taped.isChanged(input) && !follows(instruction, at)),
    )
    // A comparison or a floor is flat, and so takes no change on.
    const nudged = this.moved(tensor, mul(add(this.base.get(tensor), 1e-9), 1 + 1e-7))
    const moves = ({ outputs: [output] }: Instruction): boolean =>
      relativeChange(numbersOf(this.base.get(output)), numbersOf(nudged.get(output))) > 0
    const first = candidates.find(moves) ?? candidates[0]
    return first && this.subject.rowOf(first.outputs[0])
  }

  private firstFault(moved: Replay): RuleCheck | undefined {
    let unchecked: RuleCheck | undefined
    for (const step of this.subject.program.steps) {
      if (this.isOutOfTime) break
      if (!step.contributions.some(({ input }) => moved.isChanged(step.call.inputs[input]))) continue
      const checks = checkRule(this.subject, step, false)
      const fault = checks.find(({ verdict }) => verdict === 'disagrees' || verdict === 'non-finite')
      if (fault !== undefined) return fault
      unchecked ??= checks.find(({ verdict }) => verdict === 'unchecked')
    }
    return unchecked
  }
}

export function checkValue(subject: Subject, value: number, element: number): ExperimentResponse {
  const tensor = subject.tensorAt(value)
  if (!isFloat(tensor.dtype)) throw new Error(`Only floats have gradients, and this value is ${tensor.dtype}.`)
  if (element >= sizeOf(tensor.dims)) throw new Error(`This value has no element number ${element}.`)
  const step = subject.program.steps.find(({ call }) => call.outputs.some(({ id }) => id === tensor.id))
  const rules = step === undefined ? [] : checkRule(subject, step, true)
  return { type: 'check-value', gradient: new WholePass(subject).check(tensor, element), rules }
}

/** Of a large model, as many as there is time for. */
export function checkSources(subject: Subject): ExperimentResponse {
  const pass = new WholePass(subject)
  const gradients: ValueCheck[] = []
  for (const source of new Map(subject.program.sources.map((it) => [gradientKey(it), it])).values()) {
    if (gradients.length > 0 && (pass.isOutOfTime || gradients.length === MAX_REPORTED)) break
    if (isFloat(source.dtype) && sizeOf(source.dims) > 0) gradients.push(pass.check(source))
  }
  return { type: 'check-sources', gradients }
}

export function checkRules(subject: Subject, from: number): ExperimentResponse {
  const { steps } = subject.program
  const deadline = performance.now() + SLICE_MS
  const remarks: RuleCheck[] = []
  let next = from
  while (next < steps.length && (next === from || performance.now() < deadline)) {
    const checks = checkRule(subject, steps[next++], false).filter(({ verdict }) => verdict !== 'agrees')
    remarks.push(...checks)
    if (checks.some(({ verdict }) => verdict === 'disagrees')) break
  }
  return { type: 'check-rules', tally: { steps: steps.length, next, remarks } }
}
