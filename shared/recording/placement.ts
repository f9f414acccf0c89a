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
