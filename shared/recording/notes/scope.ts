/** Notes on what a tape sees: what it watches, and when it is open. */
import { NONE, Origin, Phase } from '../format.ts'
import type { Note, Setting } from './setting.ts'

function* atSource(setting: Setting, value: number): Generator<Note> {
  const { history, tape } = setting
  const { values } = history.recording
  const isKnown = setting.watchedAt(value) !== undefined || setting.isTaped(values.producer[value])
  if (isKnown || !setting.isFloat(value) || !setting.usesOf(value).some((op) => setting.wasOpen(tape, op))) return
  const name = setting.code(value)
  yield values.origin[value] === Origin.Variable
    ? {
        topic: 'frozen-variable',
        text: `${name} was read but not watched. A tape watches only trainable variables by itself, and none with \`watchAccessedVariables: false\`. Call \`tape.watch\` on it.`,
      }
    : {
        topic: 'not-watched',
        text: `A tape records only ops that take something it watches, and ${name} is no variable. Call \`tape.watch\` on it before it is used.`,
      }
}

/** Why the way from a source through one of an op's inputs is not on the tape. */
function atInput(setting: Setting, op: number, position: number, input: number): Note | undefined {
  const { history, tape } = setting
  const [name, opName] = [setting.code(input), history.typeOfOp(op).name]
  if ((setting.watchedAt(input) ?? 0) > op && !setting.isTracked(input, op)) {
    const text = `${opName} ran before the tape began to watch ${name}, and watching is not retroactive. This way adds nothing to the gradient.`
    return { topic: 'watched-too-late', text }
  }
  if (!setting.wasOpen(tape, op)) {
    const text = `${opName} ran outside \`tape.record\`, so no gradient comes back through it to ${name}.`
    return { topic: 'outside-the-tape', text }
  }
  if (!setting.is('carried', input) || !setting.isTracked(input, op)) return undefined
  if (!setting.isTaped(op)) {
    const text = `The tape was open, but did not record ${opName}. It was paused, or \`tape.reset\` had made it forget ${name} along with all it watched.`
    return { topic: 'paused-or-reset', text }
  }
  if (history.stepOf[op] === NONE || opName.endsWith('Gradient') || !history.typeOfOp(op).formula) return undefined
  const text = `\`tape.reset\` came between ${name} and this op. It drops entries and watches, so ${name} counts as a constant.`
  return history.pass?.gradients && history.contributionOf(op, position) === NONE ? { topic: 'reset', text } : undefined
}

/** For a target that is made of derivatives, why the tape could not follow them. */
function* atDerivative(setting: Setting, value: number): Generator<Note> {
  const { history, tape } = setting
  const { ops, tapes } = history.recording
  const isLost = setting.isSource(value) && history.gradientOf(value).status === 'unconnected'
  const candidates = isLost || history.pass!.targets.includes(value) ? [...history.graph.values] : [value]
  const madeIn = (phase: Phase): number[] =>
    candidates.filter((it) => setting.is('feedsTarget', it) && ops.phase[setting.opOf(it)] === phase)
  const gradients = madeIn(Phase.Backward)
  const late = gradients.find((it) => !setting.wasOpen(tape, setting.opOf(it)))
  if (late !== undefined) {
    const text = `${setting.code(late)} is a gradient that was taken while this tape was closed, so it counts as a constant. For a second derivative, call the inner \`gradient\` inside the outer \`record\`.`
    yield { topic: 'gradient-outside-the-tape', text }
  } else if (isLost && gradients.length > 0 && setting.watchedAt(value) !== undefined) {
    const text = `The target is a derivative that does not depend on ${setting.code(value)}. The derivative of such a constant is null, not 0. Pass \`unconnected: 'zero'\` to get zeros.`
    yield { topic: 'constant-derivative', text }
  }
  const isInAccumulator = tapes.some(({ kind }, other) => kind === 'accumulator' && setting.isInside(tape, other))
  if (isInAccumulator && madeIn(Phase.Tangent).some((it) => !setting.isTaped(setting.opOf(it)))) {
    const text =
      'The tape was opened inside the accumulator, so it does not see how tangents are computed. To differentiate a tangent, open the tape first.'
    yield { topic: 'tape-inside-accumulator', text }
  }
}

export function* scopeNotes(setting: Setting, value: number): Generator<Note> {
  // `backward` has no tape, and one that was open in an earlier cell left no times here.
  if (setting.spansOf(setting.tape).length === 0) return
  if (setting.isSource(value)) yield* atSource(setting, value)
  yield* atDerivative(setting, value)
  const op = setting.opOf(value)
  const isUsers = setting.history.recording.ops.phase[op] === Phase.Forward
  if (!isUsers || !setting.is('feedsTarget', value) || !setting.isFloat(value)) return
  for (const [position, input] of setting.inputsOf(op).entries()) {
    const isOnWay = setting.is('fromSource', input) && setting.hasRule(op, position)
    const note = isOnWay ? atInput(setting, op, position, input) : undefined
    if (note !== undefined) return yield note
  }
}
