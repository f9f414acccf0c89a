// The result of a softmax or sigmoid that is fed to an op which applies one again.
import { Origin } from '../../../shared/recording/format.ts'
import { sizeOf } from '../../../shared/shape.ts'
import type { OpCall } from '../../runtime/op.ts'
import type { Frozen } from '../journal.ts'
import { provenanceOf } from '../provenance.ts'
import type { Diagnosis } from './diagnosis.ts'
import { REARRANGEMENTS, SOFTMAXES } from './op-families.ts'
import type { Pass } from './pass.ts'
import { number, onLine, siteOf, spoken } from './wording.ts'

/** Probabilities are still probabilities after these. */
const KEEPING = new Set([...REARRANGEMENTS, 'ClipByValue', 'Mean'])
const JOINS = new Set(['ConcatV2', 'Pack'])
const ADDITIONS = new Set(['AddV2', 'AddN', 'Sub'])
/** Joins and sums are followed only this deep, since a residual stream is a long chain of them. */
const MAX_NESTING = 4
/** Room for the epsilon that is often added to probabilities. */
const LARGEST_PROBABILITY = 1.01

interface Squasher {
  readonly call: OpCall
  readonly name: 'softmax' | 'sigmoid'
  readonly transposes: number
}

function isLiteral(tensor: Frozen): boolean {
  return provenanceOf(tensor)?.origin === Origin.Literal
}

/** It also knows the two when they are written out, as e^x / Σe^x and 1 / (1 + e^-x). */
function squasherName({ recent }: Pass, { op, inputs }: OpCall): Squasher['name'] | undefined {
  if (op.name === 'Softmax') return 'softmax'
  if (op.name === 'Sigmoid') return 'sigmoid'
  if (op.name !== 'RealDiv' && op.name !== 'Reciprocal') return undefined
  const isExp = (tensor: Frozen): boolean => recent.callOf(tensor)?.op.name === 'Exp'
  const [top, sum] = [inputs[0], recent.callOf(recent.behind(inputs.at(-1)!, REARRANGEMENTS))]
  if (sum?.op.name === 'Sum') return isExp(top) && sum.inputs[0] === top ? 'softmax' : undefined
  const isLogistic = sum?.op.name === 'AddV2' && sum.inputs.some(isExp) && sum.inputs.some((it) => it.size === 1)
  return isLogistic && (op.name === 'Reciprocal' || top.size === 1 || sum.inputs.includes(top)) ? 'sigmoid' : undefined
}

/** The softmax or sigmoid whose result this is, give or take its layout, its sign, a shrinking factor or an average. */
function squasherBehind(pass: Pass, logits: Frozen, nesting: number = 0): Squasher | undefined {
  let transposes = 0
  for (let call = pass.recent.callOf(logits); call !== undefined;) {
    const { op, inputs } = call
    const name = squasherName(pass, call)
    if (name !== undefined) return { call, name, transposes }
    let next = inputs[0]
    if (op.name === 'Mul' || op.name === 'RealDiv') {
      const scalar = inputs.findLastIndex(isLiteral)
      const factor = scalar < 0 ? NaN : Math.abs(pass.summaryOf(inputs[scalar]).first)
      if (!(op.name === 'Mul' ? factor <= 1 : scalar === 1 && factor >= 1)) return undefined
      next = inputs[1 - scalar]
    } else if (JOINS.has(op.name) || ADDITIONS.has(op.name)) {
      const parts = inputs.filter((it) => it.dtype === logits.dtype && !isLiteral(it))
      if (nesting >= MAX_NESTING || parts.length === 0) return undefined
      const squashers = parts.map((it) => squasherBehind(pass, it, nesting + 1))
      return squashers.every(Boolean)
        ? { ...squashers[0]!, transposes: transposes + squashers[0]!.transposes }
        : undefined
    } else if (!KEEPING.has(op.name) && op.name !== 'Neg') return undefined
    transposes += Number(op.name === 'Transpose')
    call = pass.recent.callOf(next)
  }
  return undefined
}

export function probabilitiesAsLogits(pass: Pass): Diagnosis[] {
  const seen = new Set<number>()
  return pass.calls.flatMap((call) => {
    const { name } = call.op
    // `sigmoidCrossEntropy` is made of Softplus.
    if (!SOFTMAXES.has(name) && name !== 'Sigmoid' && name !== 'Softplus') return []
    const [logits] = call.inputs
    const first = sizeOf(logits.dims) > 0 ? squasherBehind(pass, logits) : undefined
    if (first === undefined || seen.has(siteOf(first.call))) return []
    const taken = pass.summaryOf(logits)
    if (Math.max(taken.max, -taken.min) > LARGEST_PROBABILITY) return []
    const firstName = first.name
    // A softmax over rows and then one over columns is a way to match two sets.
    if (name === 'Softmax' && firstName === 'softmax' && first.transposes % 2 === 1) return []
    // A loop that applies a sigmoid again and again is no classifier.
    const isRepeated = (it: OpCall): boolean => squasherBehind(pass, it.inputs[0])?.call.op.name === 'Sigmoid'
    const isChained = (it: OpCall): boolean => it.op.name === name && squasherBehind(pass, it.inputs[0])?.call === call
    if (name === 'Sigmoid' && (isRepeated(first.call) || pass.calls.some(isChained))) return []
    seen.add(siteOf(first.call))
    const site = siteOf(call)
    const { min, max } = pass.summaryOf(first.call.outputs[0])
    const taker = name === 'Softplus' ? 'sigmoid cross-entropy or `softplus`' : spoken(call)
    const where = pass.ofLayer(first.call) + onLine(siteOf(first.call), site)
    return {
      kind: 'probabilities-as-logits',
      op: name,
      site,
      sources: pass.namesOf(pass.connected),
      message: `This ${taker} takes logits, but got the result of a \`${firstName}\`${where}, with values from ${number(min)} to ${number(max)}. Squashed twice, the predictions can never become confident, and the gradient is weak.`,
      hint: `Pass the scores from before that \`${firstName}\`, and apply it only where you need probabilities. In a layer, leave out \`activation: '${firstName}'\`.`,
      tensor: call.outputs[0].id,
    }
  })
}
