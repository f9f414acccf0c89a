// Two operands with the same elements in different layouts, as [n] and [n,1], that grew to all pairs on the way to a loss.
import { formatShape, sameShape, type Shape, sizeOf } from '../../../shared/shape.ts'
import type { OpCall } from '../../runtime/op.ts'
import type { Frozen } from '../journal.ts'
import type { Diagnosis } from './diagnosis.ts'
import { isElementwise, VIEWS } from './op-families.ts'
import { append, type Pass } from './pass.ts'
import { isSameLine, mention, nameOf, siteOf, spoken } from './wording.ts'

const LAYOUTS = new Set([...VIEWS, 'Transpose'])
const ARRANGERS = new Set(['ExpandDims', 'Reshape', 'Transpose'])
const CONSTANTS = new Set(['Fill', 'ZerosLike', 'OnesLike'])
const AFTER_A_SUM = new Set([...VIEWS, 'Sum', 'Mean', 'Mul', 'RealDiv', 'Neg', 'AddV2', 'Sqrt'])

function squeezed(dims: Shape): Shape {
  return dims.filter((size) => size !== 1)
}

function makesAllPairs(call: OpCall): boolean {
  const operands = call.inputs.filter(({ size }) => size > 1)
  if (operands.length < 2 || operands.some(({ size }) => size >= call.outputs[0].size)) return false
  return operands.every(({ dims }) => sameShape(squeezed(dims), squeezed(operands[0].dims))) && isElementwise(call)
}

/** The op that gave an operand its axis of size 1, if one did just that. */
function arrangerOf(pass: Pass, operand: Frozen): OpCall | undefined {
  const maker = operand.dims.includes(1) ? pass.past.callOf(operand) : undefined
  return maker !== undefined && ARRANGERS.has(maker.op.name) ? maker : undefined
}

/** Whether the code shows that it means all pairs, by the axes that it gave the operands. */
function isArranged(pass: Pass, call: OpCall, users: readonly OpCall[]): boolean {
  const { inputs } = call
  const learns = (input: Frozen): boolean => pass.flowsInto(input).length > 0
  if (inputs.every((input) => input.owner !== undefined) || inputs.every((input) => arrangerOf(pass, input)))
    return true
  const isForThis = (input: Frozen): boolean => {
    const maker = arrangerOf(pass, input)
    if (maker === undefined) return false
    return (
      isSameLine(siteOf(maker), siteOf(call)) ||
      inputs.every(learns) ||
      (maker.op.name === 'ExpandDims' && learns(input))
    )
  }
  return inputs.some(isForThis) && !isSquaredError(pass, call, users)
}

function isSelfPairing(pass: Pass, { inputs }: OpCall): boolean {
  const repeats = (contents: unknown[]): boolean => new Set(contents).size < inputs.length
  return repeats(inputs.map((it) => it.contents)) || repeats(inputs.map((it) => pass.past.behind(it, LAYOUTS).contents))
}

/** The mean squared error of every prediction against every label is of no use, even if one side was reshaped for it. */
function isSquaredError(pass: Pass, call: OpCall, users: readonly OpCall[]): boolean {
  const isSquared =
    call.op.name === 'SquaredDifference' || (call.op.name === 'Sub' && users.every((it) => it.op.name === 'Square'))
  const afterSquare = (call.op.name === 'Sub' ? users[0] : call)?.outputs[0]
  const isAveraged =
    afterSquare && pass.flowsInto(afterSquare).every(({ step }) => ['Mean', 'Sum'].includes(step.call.op.name))
  return isSquared && isAveraged && call.inputs.some((input) => pass.flowsInto(input).length === 0)
}

/**
 * Whether all the pairs are simply added up. Code that means to make them goes on to weigh them by a matrix, multiply
 * them by one, or treat each row on its own.
 */
function isSummedUp(
  pass: Pass,
  start: OpCall,
  usersOf: (call: OpCall) => OpCall[],
  grown: ReadonlySet<number>,
): boolean {
  const { size } = start.outputs[0]
  const calls = new Set([start])
  let origins: Map<number, Frozen> | undefined
  // Another mismatch of the same operands is more of the same fault. Pairs of other operands are a matrix to compare with.
  const isRelated = (input: Frozen): boolean => {
    const own = (origins ??= pass.past.ancestorsOf(start.inputs))
    return [...pass.past.ancestorsOf([input]).values()].some(({ id, dims }) => sizeOf(dims) > 1 && own.has(id))
  }
  for (const call of calls) {
    if (call.outputs[0].size === 1) continue
    for (const user of usersOf(call)) {
      const { name } = user.op
      if (call.outputs[0].size < size ? !AFTER_A_SUM.has(name) : !AFTER_A_SUM.has(name) && !isElementwise(user))
        return false
      const isMatrix = (input: Frozen): boolean =>
        sizeOf(input.dims) >= call.outputs[0].size &&
        !calls.has(pass.past.callOf(input)!) &&
        !(grown.has(input.id) && isRelated(input)) &&
        !CONSTANTS.has(pass.past.callOf(input)?.op.name ?? '')
      if (user.inputs.some(isMatrix)) return false
      calls.add(user)
    }
  }
  return [...calls].some(({ outputs }) => outputs[0].size < size)
}

function diagnosisOf(pass: Pass, call: OpCall): Diagnosis {
  const [a, b] = call.inputs.filter(({ size }) => size > 1)
  const [flat, tall] = a.dims.length <= b.dims.length ? [a, b] : [b, a]
  const operand = (tensor: Frozen): string => (nameOf(tensor) ? `${mention(tensor)} ` : '') + formatShape(tensor.dims)
  return {
    kind: 'suspicious-broadcast',
    op: call.op.name,
    site: siteOf(call),
    sources: pass.namesOf(pass.connected),
    message: `This ${spoken(call)} broadcast ${operand(a)} and ${operand(b)} to ${formatShape(call.outputs[0].dims)}, so the target adds up all ${call.outputs[0].size} pairs, and not the ${a.size} that belong together.`,
    hint: `Give both the same shape, as with \`reshape(${formatShape(flat.dims)})\` on the one that is ${formatShape(tall.dims)}. If all pairs are meant, write the \`expandDims\` on this line.`,
    tensor: call.outputs[0].id,
  }
}

export function suspiciousBroadcasts(pass: Pass): Diagnosis[] {
  const pairings = new Set(pass.calls.filter((call) => makesAllPairs(call) && !isSelfPairing(pass, call)))
  if (pairings.size === 0) return []
  const users = new Map<number, OpCall[]>()
  const grown = new Set<number>()
  for (const call of pass.calls) {
    for (const { id } of call.inputs) append(users, id, call)
    if (pairings.has(call) || call.inputs.some(({ id }) => grown.has(id))) grown.add(call.outputs[0].id)
  }
  const usersOf = (call: OpCall): OpCall[] => users.get(call.outputs[0].id) ?? []
  const culprit = [...pairings].find(
    (call) => isSummedUp(pass, call, usersOf, grown) && !isArranged(pass, call, usersOf(call)),
  )
  // One mismatch of shapes shows at every op that takes both operands.
  return culprit === undefined ? [] : [diagnosisOf(pass, culprit)]
}
