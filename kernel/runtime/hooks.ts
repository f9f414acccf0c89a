import type { Contents } from './handle.ts'
import type { OpCall } from './op.ts'
import type { Tensor } from './tensor.ts'
import type { CallRecorder, Tracer } from './tracing.ts'
import type { Variable } from './variable.ts'

/** A gradient tape or a forward accumulator, as a recorder sees it. */
export interface Differentiator {
  readonly kind: 'tape' | 'accumulator'
  readonly name: string | undefined
  /** Whether a `GradientTape` watches trainable variables by itself. Nothing else has this. */
  readonly watchesVariables?: boolean
  /** It has forgotten the ops whose results have a lower id than this. */
  readonly resetAt?: number
  /** Its owner takes an unconnected source as a right answer. */
  readonly expectsNull?: boolean
}

/** One call of `tape.gradient`. Sources may be variables. */
export interface GradientRequest {
  readonly tape: Differentiator
  readonly targets: readonly Tensor[]
  readonly sources: readonly Tensor[]
  /** The keys that the sources had, when they were given in an object. */
  readonly sourceNames: readonly (string | undefined)[]
  /** The sources are whichever variables the tape came to watch, and no list of the user's. */
  readonly isImplicit?: boolean
  /** There is a pass for each element of the target. */
  readonly isJacobian?: boolean
}

/** What `tf.checkGradients` found, when the gradients were wrong. */
export interface GradientMismatch {
  readonly maxError: number
  readonly givenTolerance: number | undefined
  readonly worst: { input: number; index: readonly number[]; analytic: number; numeric: number } | undefined
}

/** What one backward step sends to one input of its op. */
export interface Contribution {
  readonly input: number
  /** As the rule gave it, which for a broadcast input is in the output's shape. */
  readonly raw: Tensor
  /** In the input's shape. */
  readonly value: Tensor
  /** The sum of everything that has reached this input so far, this contribution included. */
  readonly total: Tensor
}

/** How a tensor came to be without an op: from JS values, or as a number written in place of an operand. */
export type LeafKind = 'data' | 'literal'

/**
 * Is told what the runtime does, and never dispatches an op itself. Each `…Started` is followed by its `…Ended` even
 * when an error intervenes, except for the steps inside a backward pass. Pairs nest.
 */
export interface Recorder {
  /** An op ran. Inputs are never variables but reads of them. Observers hear of the op after this. */
  op(call: OpCall): void
  created(tensor: Tensor, kind: LeafKind): void
  /** The tensor's elements were copied to JS values. */
  readOut(tensor: Tensor): void
  variableCreated(variable: Variable, initial: Tensor): void
  /** The variable now holds the elements of `value`, in place of `old`. */
  assigned(variable: Variable, value: Tensor, old: Contents): void
  optimizerCreated?(optimizer: object): void
  /** An optimizer is about to run the ops and assignments of one update. */
  updateStarted(optimizer: object, variables: readonly Variable[], gradients: readonly Tensor[]): void
  updateEnded(optimizer: object): void
  scopeStarted(name: string): void
  scopeEnded(): void

  recordingStarted(by: Differentiator): void
  recordingEnded(by: Differentiator): void
  /** A tape watches a tensor or variable, or an accumulator takes it as a primal with one tangent a batch row. */
  watched(by: Differentiator, tensor: Tensor, tangents?: readonly Tensor[]): void
  /** The tape made an entry for an op that `op` has already reported. */
  taped(tape: Differentiator, call: OpCall): void

  backwardStarted(request: GradientRequest): void
  seeded(target: Tensor, gradient: Tensor): void
  /** Ops reported between this and `stepEnded` are the rule's, and those that undo broadcasts and add at fan-outs. */
  stepStarted(call: OpCall, cotangents: readonly Tensor[]): void
  stepEnded(call: OpCall, contributions: readonly Contribution[]): void
  /** `gradients` has null for an unconnected source, even if zeros were asked for, and is absent after an error. */
  backwardEnded(request: GradientRequest, gradients: readonly (Tensor | null)[] | undefined): void
  /** The pass that has just ended disagrees with finite differences. */
  mismatched?(mismatch: GradientMismatch): void
  /** Says why the pass that has just ended gave null gradients, for the message of an error. */
  explainNulls?(): string | undefined

  /** An accumulator is about to push one batch row of tangents through an op. */
  tangentStarted(accumulator: Differentiator, call: OpCall, tangents: readonly (Tensor | null)[]): void
  /** `tangents` are those of the outputs, and absent after an error. */
  tangentEnded(accumulator: Differentiator, call: OpCall, tangents: readonly (Tensor | null)[] | undefined): void
}

/** Where a notebook session attaches to the runtime. In library use they stay unset, except `tracer`. */
export const hooks: {
  recorder: Recorder | undefined
  /** Runs before every op. It may throw, to interrupt the program. */
  poll: (() => void) | undefined
  /** Hears of traced calls for the recorder. */
  calls: CallRecorder | undefined
  /** Set while a function is being traced. */
  tracer: Tracer | undefined
} = { recorder: undefined, poll: undefined, calls: undefined, tracer: undefined }
