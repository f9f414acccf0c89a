/** Checks the rule of one backward step alone: at its op's recorded inputs, with the gradient that really arrived. */
import { Origin } from '../../../shared/recording/format.ts'
import type { RuleCheck } from '../../../shared/recording/experiments.ts'
import { isAllFinite } from '../../../shared/recording/summary.ts'
import { addPresent } from '../../ops/algebra.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { summarize } from '../elements.ts'
import type { Frozen } from '../journal.ts'
import { provenanceOf } from '../provenance.ts'
import { numbersOf, ROUNDOFF } from './differences.ts'
import { bodyOf, type Instruction, type Program, type Step } from './program.ts'
import { Replay } from './replay.ts'
import { compareAlong, compareAt, elementAtFault, mostTelling, type Probe, spreadDirection } from './slopes.ts'
import type { Subject } from './subject.ts'

const TOLERANCE = 1e-5

/** The numbers in a custom gradient's code were rounded to its dtype, and an op that refuses float64 rounds everything. */
export function precisionOf(steps: readonly Step[], replay: Replay): Pick<Probe, 'roundoff' | 'tolerance'> {
  const coarsest = (some: readonly Step[]): number =>
    some.reduce((most, { call }) => Math.max(most, ROUNDOFF[call.outputs[0].dtype] ?? 0), ROUNDOFF.float64!)
  const roundoff = coarsest(steps.filter(({ call }) => replay.notConverted.has(call.op.name)))
  const ofConstants = coarsest(steps.filter(({ rule }) => rule !== undefined))
  return { roundoff, tolerance: Math.max(TOLERANCE, 16 * ofConstants, 16 * roundoff ** (2 / 3)) }
}

/** Why finite differences of the recorded ops are not those of a custom gradient's function, if they are not. */
function obstacleIn({ readOuts, makers }: Program, step: Step, body: readonly Instruction[]): string | undefined {
  const { inputs, outputs } = step.call
  if (step.rule === undefined) return undefined
  if (!makers.has(outputs[0].id)) return 'Its function ran before this recording.'
  const used = [...body, ...step.rule].flatMap((instruction) => instruction.inputs)
  const newest = Math.max(...inputs.map(({ id }) => id))
  const isRebuilt = (it: Frozen): boolean => it.id > newest && provenanceOf(it)?.origin === Origin.Data
  const isRead = [...inputs, ...step.cotangents, ...used].some(({ id }) => readOuts.has(id))
  const isOpaque = [...used, ...step.contributions.map(({ raw }) => raw)].some(isRebuilt)
  return isRead && isOpaque ? 'Its function works in JavaScript numbers. Use tf.checkGradients on it.' : undefined
}

function checkInput(probe: Probe, wantsNumbers: boolean): Omit<RuleCheck, 'value' | 'input'> {
  const gradient = probe.pullBack(probe.weights)
  const direction = spreadDirection(probe.point)
  const slopes = gradient === null ? [] : numbersOf(gradient)
  for (let at = 0; at < slopes.length; at++) if (!Number.isFinite(slopes[at])) direction[at] = 0
  const { agrees, kinks } = compareAlong(probe, direction)
  if (!agrees) {
    // Errors too small to show in any one element are rounding that the doubt missed, and no wrong rule.
    const atFault = compareAt(probe, elementAtFault(probe, direction))
    if (atFault.verdict === 'disagrees') return { ...atFault, kinks }
  }
  const isSpoilt = gradient !== null && !isAllFinite(summarize(gradient))
  const isOwnFault = isSpoilt && probe.weights.every((weight) => isAllFinite(summarize(weight)))
  const verdict = isOwnFault ? 'non-finite' : isSpoilt ? 'unchecked' : kinks > 0 ? 'kink' : 'agrees'
  const reason = verdict === 'unchecked' ? 'The gradient that arrives already has a NaN or Inf.' : undefined
  const element = mostTelling(gradient)
  const numbers = wantsNumbers || isOwnFault ? compareAt(probe, element) : { element, analytic: NaN, numeric: NaN }
  return { ...numbers, verdict, kinks, reason }
}

/** One check for each tensor that the step sent a gradient to. Without `wantsNumbers`, only faults have any. */
export function checkRule(subject: Subject, step: Step, wantsNumbers: boolean): RuleCheck[] {
  const { program } = subject
  const { call, cotangents, contributions, rule } = step
  const body = rule === undefined ? [program.makers.get(call.outputs[0].id)!] : bodyOf(program, call)
  const base = new Replay({ dtype: 'float64' }).run(body)
  const resultsOf = (replay: Replay): Tensor[] => cotangents.map((_, at) => replay.get(call.outputs[at]))
  const inputs = new Map(contributions.map(({ input }) => [call.inputs[input].id, call.inputs[input]]))
  return [...inputs.values()]
    .filter(({ size }) => size > 0)
    .map((input) => {
      const place = { value: subject.rowOf(call.outputs[0]), input: subject.rowOf(input) }
      const probe: Probe = {
        point: base.get(input),
        results: resultsOf(base),
        weights: cotangents.map((cotangent) => base.get(cotangent)),
        evaluate: (point) =>
          resultsOf(new Replay({ base, edits: new Map([[input.id, () => point]]), isNudge: true }).run(body)),
        pullBack: (weights) =>
          addPresent(...base.pull(step, weights).filter((_, at) => call.inputs[at].id === input.id)),
        ...precisionOf([step], base),
      }
      const check = checkInput(probe, wantsNumbers)
      if (check.verdict !== 'disagrees') return { ...place, ...check }
      const isStateful = base.notRun.has(call.op.name)
      const reason = isStateful ? 'It has a state, and is not run again.' : obstacleIn(program, step, body)
      return { ...place, ...check, ...(reason !== undefined && { verdict: 'unchecked', reason }) }
    })
}
