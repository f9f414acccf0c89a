/** Notes on where a backward pass starts, what it gives, and what it cannot pass. */
import { sizeOf } from '../../shape.ts'
import { NONE, Origin, Phase } from '../format.ts'
import type { Evidence, Note, Setting } from './setting.ts'

/** The ops from a Jacobian's one-hot row to its seed: a cast, a reshape and a broadcast. */
const SEED_OPS = ['Cast', 'Reshape', 'BroadcastTo']

function* atTarget(setting: Setting, value: number): Generator<Note> {
  const { history } = setting
  const { ops, values } = history.recording
  const pass = history.pass!
  const seed = pass.seeds.find(({ target }) => target === value)?.gradient
  if (seed === undefined) return
  let origin = seed
  while (SEED_OPS.includes(history.makerOf(origin))) origin = history.inputsOf(values.producer[origin])[0]
  const name = setting.code(value)
  if (history.makerOf(origin) === 'OneHot' && ops.site[values.producer[origin]] === pass.site) {
    const text =
      '`batchJacobian` seeds every row at once. If a row of the target depends on another row of the source, as after batch normalization, the result is wrong, and nothing checks that.'
    if (history.makerOf(seed) === 'BroadcastTo') yield { topic: 'batch-jacobian', text }
  } else if (history.makerOf(seed) !== 'OnesLike' || ops.phase[values.producer[seed]] !== Phase.Backward) {
    const text = `The pass starts from a given output gradient in place of ones, so every gradient is weighted by it, and is not that of ${name} itself.`
    yield { topic: 'output-gradient', text }
  } else if (sizeOf(history.shapeOf(value)) > 1) {
    const text = `${name} is not one number, so the pass differentiates the sum of its elements. For each element's own derivatives, use \`tape.jacobian\`.`
    yield { topic: 'summed-target', text }
  }
}

function* atSource(setting: Setting, value: number, evidence: Evidence): Generator<Note> {
  const { status, value: gradient } = setting.history.gradientOf(value)
  const summary = evidence.summary(gradient)
  if (status === 'unconnected') {
    yield {
      topic: 'null-is-not-zero',
      text: "Null is not 0: an optimizer skips it. `unconnected: 'zero'` gives zeros, and hides the cause.",
    }
  } else if (status === 'complete' && summary !== undefined && summary.size > 0 && summary.zeros === summary.size) {
    yield {
      topic: 'connected-zero',
      text: 'This gradient is 0, not null: a path leads to the target, and its slope is 0 here.',
    }
  }
}

/** The read-outs, while the tape was open, of values that descend from a source. */
function readOutsOf(setting: Setting): number[] {
  const { readOuts } = setting.history.recording
  return [...readOuts.value.keys()].filter(
    (row) => setting.is('fromSource', readOuts.value[row]) && setting.wasOpen(setting.tape, readOuts.at[row]),
  )
}

function* atHandover(setting: Setting, value: number): Generator<Note> {
  const { history } = setting
  const { assignments, readOuts, values, sites } = history.recording
  const from = assignments.from[assignments.value.indexOf(value)] as number | undefined
  if (from !== undefined && setting.is('fromSource', from) && setting.is('feedsTarget', value)) {
    yield {
      topic: 'assignment',
      text: `This variable was set from ${setting.code(from)}. An assignment passes the value, and no gradient.`,
    }
  }
  const isMadeAfter = (row: number): boolean => {
    const before = readOuts.at[row] === 0 ? readOuts.value[row] : history.outputsOf(readOuts.at[row] - 1)[0]
    return (
      values.origin[value] === Origin.Data && !setting.isSource(value) && values.tensor[value] > values.tensor[before]
    )
  }
  const row = readOutsOf(setting).find((it) => readOuts.value[it] === value || isMadeAfter(it))
  if (row === undefined) return
  const line = sites[readOuts.site[row]]?.line
  const text = `${setting.code(readOuts.value[row])} was read out to JavaScript${line ? ` on line ${line}` : ''}. A tensor that is built from those numbers is a constant to the tape.`
  yield { topic: 'read-out', text }
}

/** A source that a custom gradient's function used without being given it. Its result is the op just before the claim. */
function closedOverSource(setting: Setting, op: number): number | undefined {
  const given = new Set(setting.inputsOf(op))
  if (op === 0 || setting.history.stepOf[op - 1] !== NONE) return undefined
  const reached = new Set([setting.history.outputsOf(op - 1)[0]])
  for (const value of reached) {
    if (given.has(value) || !setting.is('fromSource', value)) continue
    if (setting.isSource(value)) return value
    for (const input of setting.inputsOf(setting.history.recording.values.producer[value])) reached.add(input)
  }
  return undefined
}

function* atOp(setting: Setting, op: number): Generator<Note> {
  const { history } = setting
  const { ops, steps, assignments } = history.recording
  const { name, formula } = history.typeOfOp(op)
  const step = history.stepOf[op]
  if (step === NONE) return
  const isLast = step === steps.pass.lastIndexOf(history.passIndex)
  if (!formula && isLast && history.pass!.gradients === undefined && history.contributionOf(op, 0) === NONE) {
    const text = `The pass ended at ${name}. Reaching an op that has no gradient rule is an error, whereas one with \`vjp: null\` gives null.`
    yield { topic: 'no-rule', text }
  }
  const outsider = name === 'CustomGradient' ? closedOverSource(setting, op) : undefined
  if (outsider !== undefined) {
    const text = `The function uses ${setting.code(outsider)} from its closure. A custom gradient reaches only arguments and variables, so that use adds nothing. Pass it as an argument.`
    yield { topic: 'closed-over', text }
  }
  if (name !== 'RecomputeGradient') return
  const rerunAt = ops.step.indexOf(step)
  const changed = setting
    .inputsOf(op)
    .find((input) =>
      assignments.value.some(
        (it, row) =>
          setting.identityOf(it) === setting.identityOf(input) &&
          op < assignments.at[row] &&
          assignments.at[row] <= rerunAt,
      ),
    )
  if (changed === undefined) return
  const text = `${setting.code(changed)} was assigned before the backward pass ran this function again, so the gradient is that of its new value, and not of this result.`
  yield { topic: 'recomputed-with-new-values', text }
}

export function* reverseNotes(setting: Setting, value: number, evidence: Evidence): Generator<Note> {
  const { history } = setting
  if (history.pass === undefined) return
  const op = setting.opOf(value)
  const isEnd = setting.isSource(value) || history.pass.targets.includes(value)
  const isTruncation =
    history.makerOf(value) === 'Cast' && setting.is('fromSource', value) && setting.isFloat(setting.inputsOf(op)[0])
  if (!setting.isFloat(value) && (isEnd || isTruncation)) {
    const text = `Only floats have gradients, and this is ${history.typeOf(value)}. Watching it does nothing, and a cast back to a float does not restore the path.`
    yield { topic: 'integer', text }
  }
  yield* atTarget(setting, value)
  if (setting.isSource(value)) yield* atSource(setting, value, evidence)
  yield* atHandover(setting, value)
  if (op !== NONE) yield* atOp(setting, op)
}
