/** Notes on where ops and their gradients run. */
import { NONE, Origin } from '../format.ts'
import type { Note, Setting } from './setting.ts'

export function* placementNotes(setting: Setting, value: number): Generator<Note> {
  const { history } = setting
  const op = setting.opOf(value)
  if (op === NONE || history.makerOf(value) === 'Copy') return
  const device = history.deviceOf(value)
  const operands = setting
    .inputsOf(op)
    .filter((it) => it !== NONE && history.recording.values.origin[it] !== Origin.Literal)
  if (device === 'CPU:0' && operands.length > 0 && operands.every((it) => history.deviceOf(it) !== device)) {
    const text = `It ran on ${device}, and ${setting.code(operands[0])} was copied there from ${history.deviceOf(operands[0])}. An op goes by the \`tf.device\` scope or the default device, not by where its inputs are.`
    yield { topic: 'placed-by-scope', text }
  }
  if (history.stepOf[op] !== NONE && device !== history.deviceOf(history.pass!.targets[0])) {
    const text = `Its backward step also ran on ${device}, whatever the scope of the \`gradient\` call. TensorFlow would follow that scope.`
    yield { topic: 'gradient-follows-op', text }
  }
}
