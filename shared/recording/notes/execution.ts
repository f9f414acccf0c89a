/** Notes on ops that did not simply run when they were called: traced, queued, or once on each component. */
import { NONE, Origin } from '../format.ts'
import { Outcome } from '../placement.ts'
import type { Note, Setting } from './setting.ts'

/** The name of the innermost traced function that the op ran in. */
function tracedFunctionOf({ history }: Setting, op: number): string | undefined {
  const { ops, scopes } = history.recording
  for (let scope = ops.scope[op]; scope !== NONE; scope = scopes[scope].parent) {
    if (scopes[scope].isTraced) return scopes[scope].name
  }
  return undefined
}

export function* executionNotes(setting: Setting, value: number): Generator<Note> {
  const { history } = setting
  const { components, executions, values } = history.recording
  if (setting.isSource(value) && components?.value.includes(value)) {
    const text =
      'Each component gets the gradient of its own part of the target, and nothing adds them up. For the gradient of the whole batch, use `tf.collective.allReduce`.'
    yield { topic: 'per-component', text }
  }
  const op = setting.opOf(value)
  if (op === NONE) return
  const isPoisoned = (outcome: number, row: number): boolean =>
    executions!.op[row] === op && (outcome === Outcome.failed || outcome === Outcome.discarded)
  if (executions?.outcome.some(isPoisoned)) {
    const text =
      'A failure discards everything queued behind it, related or not, and the executor repeats the error until `clearError()`. That heals no tensor: compute this one again.'
    yield { topic: 'poisoned', text }
  }
  const traced = tracedFunctionOf(setting, op)
  if (traced !== undefined && setting.inputsOf(op).some((it) => it !== NONE && values.origin[it] === Origin.Literal)) {
    const text = `The number here was fixed when \`${traced}\` was traced: its JavaScript runs only then, once for each signature. To change it between calls, pass it as a tensor or keep it in a variable.`
    yield { topic: 'frozen-by-trace', text }
  }
}
