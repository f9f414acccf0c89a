/** Notes on accumulators, and on how they nest with each other and with tapes. */
import { NONE, Origin, Phase } from '../format.ts'
import type { Note, Setting } from './setting.ts'

function* atVariable(setting: Setting, value: number, accumulators: readonly number[]): Generator<Note> {
  const { assignments } = setting.history.recording
  const uses = setting.usesOf(value)
  const around = accumulators.filter((it) => uses.some((op) => setting.wasOpen(it, op)))
  if (around.length === 0) return
  const isAssigned = assignments.value.some((it, row) => it === value && !assignments.isInitial[row])
  if (around.every((it) => setting.watchedAt(value, it) === undefined)) {
    const text = `Unlike a tape, an accumulator watches no variable by itself. ${setting.code(value)} is not among its primals, so it counts as a constant.`
    yield { topic: 'not-a-primal', text }
  } else if (isAssigned) {
    yield {
      topic: 'tangent-kept',
      text: 'An assignment changes the value of a primal, and leaves its tangent as it was given.',
    }
  }
}

export function* forwardNotes(setting: Setting, value: number): Generator<Note> {
  const { history, tape } = setting
  const { tapes, tangents, ops, values } = history.recording
  const accumulators = [...tapes.keys()].filter((it) => tapes[it].kind === 'accumulator')
  if (accumulators.length === 0) return
  const op = setting.opOf(value)
  const hasTangent = (it: number): boolean => history.tangentOf(it) !== NONE
  const isSeen = (it: number): boolean => accumulators.some((accumulator) => setting.wasOpen(accumulator, it))
  if (values.origin[value] === Origin.Variable) yield* atVariable(setting, value, accumulators)

  if (ops.phase[op] === Phase.Forward && !hasTangent(value) && setting.inputsOf(op).some(hasTangent)) {
    const cause = !isSeen(op)
      ? 'It ran outside `accumulator.record`'
      : setting.isFloat(value)
        ? undefined
        : 'It is not a float'
    if (cause)
      yield { topic: 'no-tangent', text: `${cause}, so its tangent is null. \`unconnected: 'zero'\` gives zeros.` }
  }
  if (op !== NONE && new Set(tangents.tape.filter((_, row) => tangents.op[row] === op)).size > 1) {
    const text =
      "Two accumulators gave this a tangent. The outer one sees the inner one's arithmetic, never the reverse: `outer.jvp(inner.jvp(y))` is a second derivative, and `inner.jvp(outer.jvp(y))` is null."
    yield { topic: 'nested-accumulators', text }
  }
  if (history.makerOf(value) === 'CustomGradient' && hasTangent(value)) {
    const text = "This tangent comes from `gradFunc`, transposed. The tangents of the function's own ops are not used."
    yield { topic: 'custom-tangent', text }
  }
  const isEnd = setting.isSource(value) || history.pass?.targets.includes(value)
  const seed = history.pass?.seeds[0]?.gradient
  if (isEnd && seed !== undefined && accumulators.some((it) => setting.isInside(tape, it))) {
    const text =
      'The gradient was taken after the accumulator had closed, so it has no tangent. For a Hessian-vector product, call `tape.gradient` inside `accumulator.record`.'
    if (ops.phase[values.producer[seed]] === Phase.Backward && !isSeen(values.producer[seed]))
      yield { topic: 'gradient-outside-accumulator', text }
  }
}
