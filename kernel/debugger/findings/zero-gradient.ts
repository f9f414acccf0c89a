// Sources whose every path to the target runs through an op that blocks the gradient.
import type { Tensor } from '../../runtime/tensor.ts'
import type { Course, Suspicion } from './diagnosis.ts'
import { activeUnits, type Block, blockAt, DEAD_SHARE, deadShare, hasManyUnits, isAtRest } from './gates.ts'
import { REARRANGEMENTS } from './op-families.ts'
import { type Holder, holderOf, type Pass, type Step } from './pass.ts'
import { listed, mention, number, onLine, percent, siteOf, spoken } from './wording.ts'

/** A unit counts as dead once it has been inactive for this many examples, in this many passes. */
const MIN_EXAMPLES = 32
const MIN_PASSES = 3
/** A loss below this has little left to gain, whatever it began at. */
const SMALL_LOSS = 1e-2
/** Probabilities are at 0 or 1 if the mean of p(1 - p) is below this. */
const NEARLY_CERTAIN = 0.02
/** A term reaches the loss through these alone. */
const SUMMING = new Set([
  ...REARRANGEMENTS,
  ...'Sum Mean AddV2 AddN Sub Neg Mul RealDiv DivNoNan Pack ConcatV2 SelectV2 Max Min Maximum Minimum Log1p'.split(' '),
])

/** The units of one layer that have been active in the passes so far. */
interface Activity {
  readonly active: Uint8Array
  examples: number
}

function isTermOfLoss(pass: Pass, start: Step): boolean {
  const steps = new Set([start])
  for (const { call } of steps) for (const { step } of pass.flowsInto(call.outputs[0])) steps.add(step)
  return [...steps].every((step) => step === start || SUMMING.has(step.call.op.name))
}

/** The blocks that a gradient meets first on its way back, and all that it still reaches. */
function blocksIn(pass: Pass): { blocks: Block[]; reached: Set<Holder> } {
  const reached = new Set(pass.request.targets.map(holderOf))
  const blocks: Block[] = []
  for (const step of pass.steps) {
    if (!step.call.outputs.some(({ id }) => reached.has(id))) continue
    for (const contribution of step.contributions) {
      const holder = holderOf(step.call.inputs[contribution.input])
      if (reached.has(holder)) continue
      const block = blockAt(pass, { step, contribution })
      if (block === undefined) reached.add(holder)
      else blocks.push(block)
    }
  }
  return { blocks, reached }
}

/** For each starved source, the block nearest the target among those that stand in its way. */
function victimsOf(pass: Pass, blocks: readonly Block[], starved: readonly Tensor[]): Map<Block, Tensor[]> {
  const behind = new Map<Holder, number>()
  const mark = (holder: Holder, block: number): unknown =>
    behind.set(holder, Math.min(block, behind.get(holder) ?? block))
  blocks.forEach(({ step, contribution }, index) => mark(holderOf(step.call.inputs[contribution.input]), index))
  for (const { call, contributions } of pass.steps) {
    const block = Math.min(...call.outputs.map(({ id }) => behind.get(id) ?? Infinity))
    if (block < Infinity) for (const { input } of contributions) mark(holderOf(call.inputs[input]), block)
  }
  const victims = new Map<Block, Tensor[]>()
  const firstAt = (site: number): Block => [...victims.keys()].find(({ step }) => siteOf(step.call) === site)!
  for (const source of starved) {
    const block = blocks.at(behind.get(holderOf(source)) ?? Infinity)
    if (block === undefined) continue
    const leader = firstAt(siteOf(block.step.call)) ?? block
    victims.set(leader, [...(victims.get(leader) ?? []), source])
  }
  return victims
}

/** A clip that keeps probabilities off 0 and 1 acts only once the op that made them has gone flat. */
function rootOf(pass: Pass, block: Block): Block {
  const { inputs, outputs } = block.step.call
  if (block.mechanism !== 'clipped') return block
  const clipped = inputs[block.contribution.input]
  const maker = pass.recent.callOf(pass.recent.behind(clipped, REARRANGEMENTS))
  const step = pass.steps.find(({ call }) => call === maker)
  if (step === undefined || !['Sigmoid', 'Softmax'].includes(step.call.op.name)) return block
  const { size, sum, sumOfSquares } = pass.summaryOf(outputs[0])
  if (Math.abs(sum - sumOfSquares) / size > NEARLY_CERTAIN) return block
  const isConstant = step.call.op.name === 'Softmax' && step.call.inputs[0].dims.at(-1) === 1
  return { ...block, step, contribution: step.contributions[0], mechanism: isConstant ? 'normalised' : 'saturated' }
}

function described(pass: Pass, { step, contribution, mechanism, share }: Block): { cause: string; hint: string } {
  const { call, cotangents } = step
  const { min, max, size } = pass.summaryOf(call.inputs[contribution.input])
  const range = min === max ? `are all ${number(min)}` : `lie between ${number(min)} and ${number(max)}`
  const inputs = size === 1 ? `its input is ${number(min)}` : `its inputs ${range}`
  const op = spoken(call) + pass.ofLayer(call)
  switch (mechanism) {
    case 'dead':
      return {
        cause:
          share === undefined
            ? `every unit of this ${op} is dead: ${inputs}`
            : `${percent(share)} of the ${hasManyUnits(call) ? 'units' : 'elements'} of this ${op} are dead: ${inputs}`,
        hint: 'Lower the learning rate, scale the inputs, and start the biases near 0. Or use `leakyRelu` or `softplus`, which keep a slope below 0.',
      }
    case 'saturated':
      return {
        cause: `this ${op} is saturated${share === undefined || size === 1 ? '' : ` in ${percent(share)} of its ${call.op.name === 'Softmax' ? 'rows' : 'elements'}`}: ${inputs}`,
        hint: 'Bring its inputs to about ±1: standardise the features and targets, start with smaller weights, normalise before it, or lower the learning rate.',
      }
    case 'normalised':
      return call.inputs[0].dims.at(-1) === 1
        ? {
            cause: `this ${op} is over an axis of size 1, where the probability is always 1`,
            hint: 'For a single output use `sigmoid`, or `tf.losses.sigmoidCrossEntropy`. Otherwise put the classes on the last axis.',
          }
        : {
            cause: `the results of this ${op} are only added up, and their sum is always 1`,
            hint: 'Weight the probabilities or pick some before adding them up, and check the axis of the sum.',
          }
    case 'clipped':
      return {
        cause: `this ${op} replaces ${share === undefined ? 'every element' : `${percent(share)} of the elements`} with a bound: ${inputs}`,
        hint: 'Start inside the bounds, or bound the value smoothly with `sigmoid`, `tanh` or `softplus`. To limit a variable, clip it with `assign` after each update.',
      }
    case 'factor': {
      const factor = call.inputs.find((_, position) => position !== contribution.input && call.op.name !== 'Prod')
      const name = factor === undefined ? 'a factor' : factor.size === 1 ? 'its factor' : mention(factor)
      const made = factor === undefined || factor.size === 1 ? '' : onLine(siteOf(factor), siteOf(call))
      return {
        cause: `this ${op} multiplies by zero: ${name}${made && `, made${made},`} is 0 wherever a gradient arrives`,
        hint: 'Check the mask, weight or schedule that gives the factor. If it is a weight, start it at small random values, not zeros.',
      }
    }
    case 'branch':
      return {
        cause: 'this `where` never takes the branch that they are in',
        hint: 'Check the condition and the order of the two branches.',
      }
    case 'underflow':
      return {
        cause: `the gradient underflows float16 at this ${op}: it arrives with an RMS of ${number(pass.rmsOf(cotangents[0]))}, and float16 rounds anything below 3e-8 to 0`,
        hint: 'Scale the loss up before taking the gradient, as in `loss.mul(2 ** 15)`, and divide the float32 gradients by the same. Or use bfloat16, which has the range of float32.',
      }
    case 'turning':
      return {
        cause: `this ${op} has no slope at 0, and ${inputs}`,
        hint: 'Start the variable away from 0, or keep it positive with `softplus` or `exp`, which have a slope there.',
      }
    case 'flat':
      return {
        cause: `the gradient rule of this ${op} gives only zeros`,
        hint: 'Use a smooth function such as `tanh`, or pass the gradient straight through: `x.add(tf.stopGradient(f(x).sub(x)))`.',
      }
  }
}

/** Whether convergence, or a choice that the program made on the way, accounts for a block. */
function isExcused(
  block: Pick<Block, 'mechanism' | 'share'>,
  atRest: boolean,
  starvesAll: boolean,
  course: Course,
): boolean {
  const { mechanism, share } = block
  const { isFromStart, loss, remaining } = course
  const isSmall = Math.abs(loss) < SMALL_LOSS
  if (share !== undefined) return atRest || isSmall || remaining <= 0.1
  if (atRest && isSmall) return true
  if (isFromStart) return false
  if (atRest) return !starvesAll || remaining <= 0.25
  if ((mechanism === 'factor' || mechanism === 'branch') && !starvesAll) return true
  return loss >= 0 && remaining <= (mechanism === 'dead' || mechanism === 'clipped' ? 1e-4 : 1e-2)
}

/** Finds blocked gradients in the passes of one loop. */
export class ZeroGradients {
  private activities: Map<number, Activity> = new Map()

  examine(pass: Pass): Suspicion[] {
    const { blocks, reached } = blocksIn(pass)
    const { connected } = pass
    const starved = connected.filter((source) => !reached.has(holderOf(source)))
    const earlier = this.activities
    this.activities = new Map()
    if (starved.length === 0) return []
    return [...victimsOf(pass, blocks, starved)].flatMap(([block, victims]) => {
      const { step, mechanism, share } = block
      const atRest = isAtRest(block)
      if (atRest && isTermOfLoss(pass, step)) return []
      // A function such as x·sin(x) is simply level at 0, and nothing is being trained.
      const isCalculus = victims.every(({ owner, size }) => owner === undefined && size === 1)
      if (isCalculus && mechanism === 'factor' && step.contributions.length > 1) return []
      const isProven =
        mechanism !== 'dead' || share === undefined || !hasManyUnits(step.call) || this.staysDead(step, earlier)
      const root = rootOf(pass, block)
      const { call } = root.step
      const sources = pass.namesOf(victims)
      const { cause, hint } = described(pass, root)
      const largest = Math.max(...victims.map((it) => pass.rmsOf(pass.gradients[pass.request.sources.indexOf(it)]!)))
      const outcome =
        largest === 0
          ? 'is exactly 0'
          : `is nearly all lost${share === undefined ? `, with an RMS of at most ${number(largest)}` : ''}`
      const needed = mechanism !== 'saturated' && share !== undefined ? MIN_PASSES : 1
      return {
        kind: 'zero-gradient',
        op: call.op.name,
        site: siteOf(call),
        sources,
        message: `The gradient of ${listed(sources)} ${outcome}, because ${cause}.`,
        hint,
        tensor: call.outputs[0].id,
        isBackward: true,
        holds: judge({ mechanism, share }, atRest, starved.length === connected.length, isProven ? needed : Infinity),
      }
    })
  }

  /** Sparse activations leave most units idle in each batch, but not the same ones. */
  private staysDead({ call }: Step, earlier: ReadonlyMap<number, Activity>): boolean {
    const active = activeUnits(call)
    const before = earlier.get(siteOf(call))
    let examples = call.outputs[0].size / active.length
    if (before?.active.length === active.length) {
      before.active.forEach((isActive, unit) => (active[unit] |= isActive))
      examples += before.examples
    }
    this.activities.set(siteOf(call), { active, examples })
    return examples >= MIN_EXAMPLES && deadShare(active) >= DEAD_SHARE
  }
}

/** It stands apart from `examine` so that the closure keeps no tensor alive. */
function judge(
  block: Pick<Block, 'mechanism' | 'share'>,
  atRest: boolean,
  starvesAll: boolean,
  sightings: number,
): Suspicion['holds'] {
  return (course) => course.sightings >= sightings && !isExcused(block, atRest, starvesAll, course)
}
