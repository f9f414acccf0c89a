// Follows one NaN or Inf in a target back, element by element, to the op or input that it came from.
import { Origin } from '../../../shared/recording/format.ts'
import { sizeOf } from '../../../shared/shape.ts'
import type { OpCall } from '../../runtime/op.ts'
import { valuesOf } from '../../runtime/values.ts'
import { provenanceOf } from '../provenance.ts'
import type { Diagnosis } from './diagnosis.ts'
import { hintFor } from './non-finite-hints.ts'
import { SOFTMAXES, VIEWS } from './op-families.ts'
import type { Pass } from './pass.ts'
import { firstBad, isBad, operandsAt, type Spot, spotAt } from './spots.ts'
import { capitalized, functionOf, indexAt, inElement, mention, number, onLine, siteOf, spoken } from './wording.ts'

/** An element, with the op that gave it. */
interface Made {
  readonly spot: Spot
  readonly call: OpCall
}

export interface Trail {
  /** The first element that was not finite, as far back as ops are kept. */
  readonly spot: Spot
  /** The op that made it from finite values, if one did. */
  readonly call: OpCall | undefined
  /** Where an infinity turned into NaN. */
  readonly turn: Made | undefined
  /** The last variable that held it on its way. */
  readonly variable: Spot | undefined
}

/** The range of the logits that gave an element of a softmax or of its loss. */
function rowOf({ call, spot }: Made): number[] {
  const classes = call.inputs[0].dims.at(-1)!
  const row = spot.tensor.dims.length < call.inputs[0].dims.length ? spot.position : Math.floor(spot.position / classes)
  return [row * classes, (row + 1) * classes]
}

/** The NaN or Inf among the op's inputs that this element came from, if any did. */
function feeding(pass: Pass, made: Made): Spot | undefined {
  const { call, spot } = made
  const { name } = call.op
  let candidates: (Spot | undefined)[] | undefined = operandsAt(call, spot.position)
  if (name === 'SelectV2' && candidates) candidates = [candidates[candidates[0]!.value ? 1 : 2]]
  if (VIEWS.has(name)) candidates ??= [spotAt(call.inputs[0], spot.position)]
  candidates ??= call.inputs.map((input, position) => {
    // Beside other logits, -Inf is a harmless mask, and +Inf is not.
    if (SOFTMAXES.has(name) && position === 0) return firstBad(pass, input, Infinity, rowOf(made))
    return firstBad(pass, input, spot.value)
  })
  const bad = candidates.filter((it) => it !== undefined && isBad(it))
  return bad.find((it) => Object.is(it!.value, spot.value)) ?? bad.at(0)
}

export function trailOf(pass: Pass, start: Spot): Trail {
  let [turn, variable]: [Made | undefined, Spot | undefined] = [undefined, undefined]
  for (let spot = start; ;) {
    if (spot.tensor.owner !== undefined) variable ??= spot
    const maker = pass.past.makerOf(spot.tensor)
    if (maker?.kind === 'assigned' || maker?.kind === 'initialized') {
      spot = { ...spot, tensor: maker.from }
      continue
    }
    if (maker === undefined || maker.kind !== undefined) return { spot, call: undefined, turn, variable }
    const earlier = feeding(pass, { call: maker, spot })
    if (earlier === undefined) return { spot, call: maker, turn, variable }
    if (Number.isNaN(spot.value) && !Number.isNaN(earlier.value)) turn = { call: maker, spot }
    spot = earlier
  }
}

/** As in "log(0) gave -Inf in element [1,2]". */
export function evidenceOf({ call, spot }: Made, pass: Pass): string {
  const operands = operandsAt(call, spot.position)
  const result = `gave ${number(spot.value)}${inElement(spot.tensor.dims, spot.position)}`
  const layer = pass.ofLayer(call)
  if (operands) {
    return `\`${functionOf(call)}(${operands.map(({ value }) => number(value)).join(', ')})\`${layer} ${result}`
  }
  const largest = Math.max(0, ...call.inputs.map((it) => pass.summaryOf(it)).flatMap(({ min, max }) => [-min, max]))
  const isFinite = call.inputs.every((input) => firstBad(pass, input) === undefined)
  return `${spoken(call)}${layer} ${result}${isFinite ? `, from finite inputs of up to ${number(largest)}` : ''}`
}

function isWhollyMasked(pass: Pass, turn: Made): boolean {
  const { call, spot } = turn
  if (SOFTMAXES.has(call.op.name)) {
    const [from, to] = rowOf(turn)
    return valuesOf(call.inputs[0])
      .subarray(from, to)
      .every((value) => value === -Infinity)
  }
  // A hand-written softmax subtracts each row's largest element.
  const operands = call.op.name === 'Sub' ? operandsAt(call, spot.position) : undefined
  return (
    operands?.[1].value === -Infinity && pass.past.callOf(pass.past.behind(call.inputs[1], VIEWS))?.op.name === 'Max'
  )
}

/** Whether an infinity was written on purpose: as a number, or in a mask that is otherwise zeros. */
function isMask(pass: Pass, { tensor, value }: Spot): boolean {
  const { zeros, infinities, size } = pass.summaryOf(tensor)
  return !Number.isNaN(value) && zeros + infinities === size
}

type Verdict = Pick<Diagnosis, 'op' | 'site' | 'message' | 'hint' | 'tensor' | 'element'>

function blaming({ call, spot }: Made, message: string, hint: string): Verdict {
  const element = indexAt(spot.tensor.dims, spot.position)
  return { op: call.op.name, site: siteOf(call), tensor: spot.tensor.id, element, message, hint }
}

function verdictOn(pass: Pass, { spot, call, turn, variable }: Trail, outcome: string): Verdict {
  const { tensor } = spot
  if (turn !== undefined && isWhollyMasked(pass, turn)) {
    return blaming(
      turn,
      `${evidenceOf(turn, pass)}, because its whole row is -Inf: the row is fully masked. ${outcome}`,
      'Mask with a large finite number such as -1e9 (-1e4 in float16), or leave one position of each row unmasked, and give such rows no weight in the loss.',
    )
  }
  const turned = (site: number): string =>
    turn ? ` Then${onLine(siteOf(turn.call), site)} ${evidenceOf(turn, pass)}.` : ''
  if (call !== undefined) {
    const operands = operandsAt(call, spot.position)?.map(({ value }) => value)
    const stored = variable ? ` It was stored in ${mention(variable.tensor)}.` : ''
    const message = `${evidenceOf({ call, spot }, pass)}.${turned(siteOf(call))}${stored} ${outcome}`
    return blaming({ call, spot }, message, hintFor(pass.past, call, operands))
  }
  const origin = provenanceOf(tensor)?.origin
  const isInput = origin === Origin.Data || origin === Origin.Literal
  if (isInput && turn !== undefined && isMask(pass, spot)) {
    return blaming(
      turn,
      `${evidenceOf(turn, pass)}, from the ${number(spot.value)} that was written${onLine(siteOf(tensor), siteOf(turn.call)) || ' here'}. ${outcome}`,
      'Arithmetic on an infinite mask gives NaN, as in 0 × Inf. Apply the mask with `tf.where`, or use a large finite number such as -1e9.',
    )
  }
  const holder = isInput ? spot : (variable ?? spot)
  const { nans, infinities } = pass.summaryOf(holder.tensor)
  const [site, size] = [siteOf(holder.tensor), sizeOf(holder.tensor.dims)]
  const name = origin === Origin.Literal ? 'a number written here' : mention(holder.tensor)
  const count = size > 1 ? ` (${nans + infinities} of its ${size} elements are not finite)` : ''
  const held = `${size > 1 ? 'already held' : 'was already'} ${number(holder.value)}${inElement(holder.tensor.dims, holder.position)}`
  return {
    site,
    tensor: holder.tensor.id,
    element: indexAt(holder.tensor.dims, holder.position),
    message: `${capitalized(name)} ${held}${count}.${turned(site)} ${outcome}`,
    hint: isInput
      ? 'Look for missing or undefined values in the data, and drop or replace them before any op uses them, as with `tf.where(x.isFinite(), x, 0)`. Multiplying by a mask does not remove them.'
      : variable === undefined
        ? 'The ops that made it are no longer kept. Run the code that makes it again, or raise `TAPESCOPE_RECORDER_MB`.'
        : 'An earlier update ruined the variable. Make it again or restore it, and fix what first went wrong.',
  }
}

/**
 * Explains a target that is not finite. With `isAftermath`, something has gone wrong already, and a trail that leads
 * back to a gradient or a variable is no news.
 */
export function nonFiniteForward(pass: Pass, start: Spot, isAftermath: boolean): Diagnosis | undefined {
  const trail = trailOf(pass, start)
  const time = pass.past.timeOf(trail.spot.tensor)
  if (isAftermath && (trail.variable !== undefined || time < 0 || pass.past.isDerivative(time))) return undefined
  const ruined = pass.request.sources.filter((_, at) => pass.gradients[at] && firstBad(pass, pass.gradients[at]))
  return {
    kind: 'non-finite-forward',
    sources: pass.namesOf(ruined.length > 0 ? ruined : pass.connected),
    ...verdictOn(pass, trail, `The target became ${number(start.value)}.`),
  }
}
