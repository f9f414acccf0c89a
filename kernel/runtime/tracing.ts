/** What the runtime needs of a trace, and how library code keeps its own state live through one. */
import type { DType } from '../../shared/dtype.ts'
import type { Shape } from '../../shared/shape.ts'
import { dispatch } from './dispatch.ts'
import { hooks } from './hooks.ts'
import type { Attrs, Op, OpCall } from './op.ts'
import type { Tensor } from './tensor.ts'
import type { Variable } from './variable.ts'

/** Tensors that the library keeps between calls, such as an optimizer's averages. */
export interface State {
  readonly name: string
  readonly types: readonly { readonly dtype: DType; readonly shape: Shape }[]
  read(): readonly Tensor[]
  write?(values: readonly Tensor[]): void
}

/** Changes something outside any tensor, and gives the function that changes it back. */
export type HostChange = () => () => void

/** A derivative rule on one call. Null stands for zeros, among what it is given and in what it gives. */
export type Rule = (call: OpCall, given: readonly (Tensor | null)[]) => readonly (Tensor | null)[]

/** While a function is traced, this takes the place of the devices and appends nodes to a graph. */
export interface Tracer {
  /** `attrsNow` gives attrs that are to be worked out again at each call. */
  dispatch(op: Op, inputs: readonly Tensor[], attrs: Attrs | undefined, attrsNow?: () => Attrs): Tensor[]
  read(variable: Variable): Tensor
  assign(variable: Variable, value: Tensor): void
  /** Computes a new variable's first value now, on the device where the variable is to live. */
  initialValue(initial: Tensor): Tensor
  readState(state: State): readonly Tensor[]
  writeState(state: State, values: readonly Tensor[]): void
  changeHost(name: string, change: HostChange): void
  /** A setting whose entries include open sizes. */
  setting(values: readonly number[], dims: Shape): Tensor
  /** The outputs of a call that is announced and not dispatched, as a custom gradient's is. */
  claim(op: Op, inputs: readonly Tensor[], results: readonly Tensor[], attrs: Attrs): Tensor[]
  /**
   * Puts a rule off until the sizes are known, or gives undefined if they are. Each result has the dtype of its model,
   * and its shape too unless `isBroadcast`.
   */
  defer(
    rule: Rule,
    call: OpCall,
    given: readonly (Tensor | null)[],
    models: readonly (Tensor | null)[],
    isBroadcast: boolean,
  ): (Tensor | null)[] | undefined
}

/** Moves the recorder through the places in the user's code where a function's ops were traced. */
export interface Cursor {
  moveTo(bookmark: unknown): void
  /** Gives the tensor the name that the code gave what was traced at the bookmark. */
  label(tensor: Tensor, bookmark: unknown): void
  leave(): void
}

/** A traced step that ran as one native call. */
export interface FoldedCall {
  readonly ops: number
  /** The tensors that it did make. */
  readonly made: readonly Tensor[]
  /** Those of them that stand for a variable, as the arguments of a function under `tf.grad` do. */
  readonly aliases: readonly (readonly [Tensor, Variable])[]
  /** Runs it again op by op, as it ran then, for whichever recorder is set. It changes nothing. */
  unfold(): void
}

/** The part of the recorder that traced functions talk to. */
export interface CallRecorder {
  /** Gives a function that notes the place in the user's code, with the scopes that have been opened since now. */
  bookmarks(functionName: string): () => unknown
  /** Starts a call. Its ops form a group, if a name is given. */
  enter(name: string | undefined): Cursor
  /** Whether training steps are to run op by op, as they must to stop at a breakpoint. */
  wantsOps(): boolean
  /** `report` tells the recorder of the call's tapes, gradients and updates, and of none of its ops. */
  folded(call: FoldedCall, report: () => void): void
  /** Gives a tensor of an unfolded call the name that the code gave the native call's. */
  adopt(twin: Tensor, original: Tensor): void
}

export function readState(state: State): readonly Tensor[] {
  return hooks.tracer === undefined ? state.read() : hooks.tracer.readState(state)
}

export function writeState(state: State, values: readonly Tensor[]): void {
  if (hooks.tracer === undefined) state.write!(values)
  else hooks.tracer.writeState(state, values)
}

/** Makes the change now or, in a traced function, at each call. */
export function changeHost(name: string, change: HostChange): void {
  if (hooks.tracer === undefined) change()
  else hooks.tracer.changeHost(name, change)
}

/** Runs an op whose attrs, such as a learning rate, a traced function must look up again at each call. */
export function dispatchLive<A extends Attrs>(op: Op<A>, inputs: readonly Tensor[], attrsNow: () => A): Tensor[] {
  const { tracer } = hooks
  return tracer === undefined ? dispatch(op, inputs, attrsNow()) : tracer.dispatch(op, inputs, attrsNow(), attrsNow)
}
