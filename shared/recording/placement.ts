import { shortDeviceName } from '../device-name.ts'
import { listAt, NONE, type Recording } from './format.ts'

/** Why an op ran on its device. The numbers are stored in tape files. */
export const Reason = {
  /** No scope named a device. */
  Default: 0,
  /** The enclosing `tf.device` scopes named it. */
  Scope: 1,
  /** It updates a variable, which stays where it was made. */
  Variable: 2,
  /** The device asked for does not exist, and soft placement is on; or a custom device declined the op. */
  Fallback: 3,
  /** It goes where its operand lies, as on a custom device. */
  Operand: 4,
  /** It is part of the gradient of an op that ran there. */
  Gradient: 5,
  /** It is a copy that the code asked for. */
  Request: 6,
  /** It is a copy that the runtime made, because an op on this device needed an input from another. */
  ImplicitCopy: 7,
} as const
export type Reason = (typeof Reason)[keyof typeof Reason]

/** What became of an op on an executor's thread. The numbers are stored in tape files. */
export const Outcome = { done: 0, queued: 1, failed: 2, discarded: 3 } as const

const REASON_WORDS = ['default', 'scope', 'variable', 'fallback', 'operand', 'gradient', 'asked for', 'implicit']

/** A word or two for a table. It is empty in a recording that is too old to have reasons. */
export function reasonWord({ ops }: Recording, op: number): string {
  return REASON_WORDS[ops.reason?.[op] ?? NONE] ?? ''
}

/** Whether any op ran elsewhere than on `CPU:0`, or came there as a fallback. */
export function isPlacementOfNote({ ops, strings }: Recording): boolean {
  const usual = strings.findIndex((text) => text.startsWith('/job:') && shortDeviceName(text) === 'CPU:0')
  return ops.device.some((device, op) => device !== usual || ops.reason?.[op] === Reason.Fallback)
}

/** A sentence on why an op ran where it did. */
export function explainPlacement(recording: Recording, op: number): string | undefined {
  const { ops, opTypes, strings, values } = recording
  const device = shortDeviceName(strings[ops.device[op]])
  const [input] = listAt(ops.inputs, op)
  const isCopy = opTypes[ops.type[op]].name === 'Copy' && input !== NONE
  const ran = isCopy ? `Copied from ${shortDeviceName(strings[values.device[input]])} to ${device}` : `Ran on ${device}`
  switch (ops.reason?.[op]) {
    case Reason.Default:
      return `${ran}, the default device.`
    case Reason.Scope:
      return `${ran}, which the enclosing tf.device scope names.`
    case Reason.Variable:
      return `${ran}, where its variable stays.`
    case Reason.Fallback:
      return `${ran} as a fallback: the device that was asked for is missing, or does not take this op.`
    case Reason.Operand:
      return `${ran}, where its operand is.`
    case Reason.Gradient:
      return `${ran}, because a gradient goes where the forward pass went.`
    case Reason.Request:
      return `${ran}, as the code asked.`
    case Reason.ImplicitCopy:
      return `${ran} implicitly, because an op there needed it.`
    default:
      return undefined
  }
}

/** For each parallel value, the values that are its components, in order. */
export function componentsByValue({ components }: Pick<Recording, 'components'>): Map<number, number[]> {
  const byValue = new Map<number, number[]>()
  components?.value.forEach((value, row) => {
    if (!byValue.has(value)) byValue.set(value, [])
    byValue.get(value)!.push(components.component[row])
  })
  return byValue
}
