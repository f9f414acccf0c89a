// Follows a NaN or Inf in a gradient back up the pass, to the gradient rule that made it.
import { sameShape } from '../../../shared/shape.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import type { Frozen } from '../journal.ts'
import { localDerivative } from '../local-derivative.ts'
import type { Diagnosis } from './diagnosis.ts'
import { evidenceOf, trailOf } from './non-finite-forward.ts'
import { hintFor } from './non-finite-hints.ts'
import { isElementwise, VIEWS } from './op-families.ts'
import { append, type Flow, type Pass, type Step } from './pass.ts'
import { firstBad, isBad, operandsAt, type Spot, spotAt } from './spots.ts'
import { indexAt, inElement, mention, number, onLine, siteOf, spoken, listed } from './wording.ts'

/** An element of what a rule gave, although the gradient that arrived for it was finite. */
interface Birth extends Flow {
  readonly spot: Spot
}

export interface BackwardDiagnosis extends Diagnosis {
  /** A float16 gradient grew too large, as happens now and then with a loss scale that adapts. */
  readonly isHalfOverflow: boolean
}

function keepsPositions({ step: { call }, contribution }: Flow): boolean {
  return VIEWS.has(call.op.name) || (isElementwise(call) && sameShape(contribution.raw.dims, call.outputs[0].dims))
}

/** `known` has the births behind the steps that other sources' trails went through. */
function birthOf(pass: Pass, source: Frozen, start: Spot, known: Map<Flow, Birth>): Birth | undefined {
  const visited: Flow[] = []
  let birth: Birth | undefined
  for (let [tensor, { position }] = [source, start]; ;) {
    const flows = pass.flowsInto(tensor)
    const flow = flows.find(({ contribution }) => isBad(spotAt(contribution.total, position)))
    if (flow === undefined) break
    birth = known.get(flow)
    if (birth !== undefined) break
    visited.push(flow)
    const { step, contribution } = flow
    const { raw, value } = contribution
    const spot = (raw === value ? spotAt(raw, position) : firstBad(pass, raw)) ?? spotAt(raw, 0)
    const arrived = keepsPositions(flow)
      ? [spotAt(step.cotangents[0], spot.position)]
      : step.cotangents.map((cotangent) => firstBad(pass, cotangent, spot.value))
    const output = arrived.findIndex((it) => it !== undefined && isBad(it))
    birth = { ...flow, spot }
    if (output < 0) break
    tensor = step.call.outputs[output]
    position = arrived[output]!.position
  }
  if (birth !== undefined) for (const flow of visited) known.set(flow, birth)
  return birth
}

/** The step that sent 0 to this element of an op's result. */
function senderOfZero(pass: Pass, { step, spot }: Birth): Step | undefined {
  for (let flow = pass.flowsInto(step.call.outputs[0]).at(0); flow !== undefined;) {
    const { call, cotangents } = flow.step
    if (flow.contribution.raw !== flow.contribution.value || !keepsPositions(flow)) return flow.step
    if (spotAt(cotangents[0], spot.position).value !== 0) return flow.step
    flow = pass.flowsInto(call.outputs[0]).at(0)
  }
  return undefined
}

function explained(pass: Pass, birth: Birth): { text: string; hint: string; isOverflow: boolean } {
  const { step, contribution, spot } = birth
  const { call, cotangents } = step
  const site = siteOf(call)
  const where = inElement(spot.tensor.dims, spot.position)
  const operands = keepsPositions(birth) ? operandsAt(call, spot.position) : undefined
  const values = operands?.map(({ value }) => value)
  const inherited = (operands ?? call.inputs.map((input) => firstBad(pass, input))).find((it) => it && isBad(it))
  const trail = inherited && trailOf(pass, inherited)
  const origin = trail?.call
    ? ` That operand is not finite because${onLine(siteOf(trail.call), site)} ${evidenceOf({ ...trail, call: trail.call }, pass)}.`
    : trail
      ? ` That operand got its ${number(trail.spot.value)} from ${mention(trail.spot.tensor)}${onLine(siteOf(trail.spot.tensor), site)}.`
      : ''
  const fix = trail?.call
    ? hintFor(
        pass.past,
        trail.call,
        operandsAt(trail.call, trail.spot.position)?.map(({ value }) => value),
      )
    : trail
      ? 'Replace the values that are not finite before any op uses them, as with `tf.where(x.isFinite(), x, 0)`. Masking the result is too late.'
      : hintFor(pass.past, call, values)
  if (values === undefined || !isBad(spot)) {
    const made = isBad(spot) ? `gave ${number(spot.value)}${where}` : 'gave terms whose sum overflowed'
    const operand = inherited ? `, with an operand that holds ${number(inherited.value)}` : ''
    const text = `The gradient rule of ${spoken(call)} ${made} for input ${contribution.input}, from a finite gradient${operand}.${origin}`
    return { text, hint: fix, isOverflow: !inherited && !Number.isNaN(spot.value) }
  }

  const [arrived, slope] = [
    spotAt(cotangents[0], spot.position).value,
    localDerivative(call, contribution.input, spot.position),
  ]
  const at = values.length === 1 ? number(values[0]) : `(${values.map(number).join(', ')})`
  const derivative = `the derivative of ${spoken(call)} at ${at} is ${number(slope)}`
  const product = `${number(arrived)} × ${number(slope)} gave ${number(spot.value)}${where}`
  const sender = arrived === 0 ? senderOfZero(pass, birth)?.call : undefined
  if (sender === undefined)
    return { text: `${product}: ${derivative}.${origin}`, hint: fix, isOverflow: Number.isFinite(slope) }
  const isWhere = sender.op.name === 'SelectV2'
  const sent = `${spoken(sender)}${onLine(siteOf(sender), site)} sent 0${isWhere ? ' down the untaken branch' : ' back'}`
  const twice = `\`where\` masks the result, but not the gradient. Make the operand safe as well, by a second \`where\` before the op: \`tf.where(ok, f(tf.where(ok, x, safeValue)), other)\`.`
  const isFused = fix.includes('hand-written') || (trail !== undefined && trail.call === undefined)
  return {
    text: `${product}: ${sent}, and ${derivative}.${origin}`,
    hint: isWhere && !isFused ? twice : fix,
    isOverflow: false,
  }
}

/** Explains the gradients that are not finite although the targets are. */
export function nonFiniteBackward(pass: Pass): BackwardDiagnosis[] {
  const known = new Map<Flow, Birth>()
  const victims = new Map<number, { birth: Birth; source: Tensor }[]>()
  pass.request.sources.forEach((source, index) => {
    const gradient = pass.gradients[index]
    const start = gradient === null ? undefined : firstBad(pass, gradient)
    const birth = start && birthOf(pass, source, start, known)
    if (birth !== undefined) append(victims, siteOf(birth.step.call), { birth, source })
  })
  return [...victims].map(([site, group]) => {
    const [{ birth }] = group
    const { call, cotangents } = birth.step
    const sources = pass.namesOf(group.map(({ source }) => source))
    const outcome = `The target is finite, but the gradient of ${listed(sources)} is not.`
    const common = { kind: 'non-finite-backward', sources, tensor: call.outputs[0].id, isBackward: true } as const
    if (pass.flowsInto(call.outputs[0]).length === 0 && cotangents.some((seed) => firstBad(pass, seed))) {
      const message = `The output gradient that was given holds a NaN or Inf. ${outcome}`
      return { ...common, site: pass.site, message, hint: 'Give finite output gradients.', isHalfOverflow: false }
    }
    const { text, hint, isOverflow } = explained(pass, birth)
    const isHalfOverflow = isOverflow && birth.spot.tensor.dtype === 'float16'
    const element = keepsPositions(birth) ? indexAt(call.outputs[0].dims, birth.spot.position) : undefined
    return { ...common, op: call.op.name, site, element, message: `${text} ${outcome}`, hint, isHalfOverflow }
  })
}
