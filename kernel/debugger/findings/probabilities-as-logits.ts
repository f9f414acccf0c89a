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

function isHandWrittenSoftmax({ recent }: Pass, { op, inputs: [top, bottom] }: OpCall): boolean {
  if (op.name !== 'RealDiv' || recent.callOf(top)?.op.name !== 'Exp') return false
  const sum = recent.callOf(recent.behind(bottom, REARRANGEMENTS))
  return sum?.op.name === 'Sum' && sum.inputs[0] === top
}

/** The softmax or sigmoid whose result this is, give or take its layout, its sign and a factor that shrinks it. */
function squasherBehind(pass: Pass, logits: Frozen): { call: OpCall; transposes: number } | undefined {
  let transposes = 0
  for (let call = pass.recent.callOf(logits); call !== undefined;) {
    const { op, inputs } = call
    if (op.name === 'Softmax' || op.name === 'Sigmoid' || isHandWrittenSoftmax(pass, call)) return { call, transposes }
    const scalar =
      op.name === 'Mul' || op.name === 'RealDiv'
        ? inputs.findLastIndex((it) => provenanceOf(it)?.origin === Origin.Literal)
        : -1
    const factor = scalar < 0 ? NaN : Math.abs(pass.summaryOf(inputs[scalar]).first)
    const shrinks = op.name === 'Mul' ? factor <= 1 : scalar === 1 && factor >= 1
    const isJoined = JOINS.has(op.name) && inputs.every((it) => it.dtype !== logits.dtype || squasherBehind(pass, it))
    if (!KEEPING.has(op.name) && op.name !== 'Neg' && !shrinks && !isJoined) return undefined
    transposes += Number(op.name === 'Transpose')
    call = pass.recent.callOf(inputs[shrinks ? 1 - scalar : 0])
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
    const firstName = first.call.op.name === 'Sigmoid' ? 'sigmoid' : 'softmax'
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
    const where = onLine(siteOf(first.call), site)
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
