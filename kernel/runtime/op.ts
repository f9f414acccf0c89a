import type { DType } from '../../shared/dtype.ts'
import type { OpFormula } from '../../shared/formula.ts'
import type { Reason } from '../../shared/recording/placement.ts'
import type { Shape } from '../../shared/shape.ts'
import type { Device } from './device.ts'
import type { Placement } from './placement.ts'
import type { AttrValue } from './protos/schema.ts'
import type { Tensor } from './tensor.ts'

/** An op's attrs by name, with defaults filled in. */
export type Attrs = Readonly<Record<string, unknown>>

/** An input or output. A bare string stands for `{ type }`. */
export interface ArgumentSpec {
  /** A dtype, or the name of the type attr that decides it, such as `'T'`. */
  readonly type: string
  /** Makes this a list of tensors, and names the attr that counts them, such as `'N'`. */
  readonly count?: string
  /** The input is a setting, such as an axis or a shape. The shape rule may read it, and it is never copied. */
  readonly host?: boolean
  /** The output is a last one that seldom has a gradient. When it has none, the rule gets no zeros for it. */
  readonly auxiliary?: boolean
}

interface AttrValues {
  bool: boolean
  int: number
  float: number
  string: string
  type: DType
  'list(int)': readonly number[]
}

export type AttrKind = keyof AttrValues

/** An attr that the caller passes. Without a default it is required. */
export interface AttrSpec<Value = unknown> {
  readonly type: AttrKind
  readonly default?: Value
  readonly allowed?: readonly Value[]
}

/** One execution of an op. List inputs are flattened. */
export interface OpCall<A extends Attrs = Attrs> {
  readonly op: Op
  readonly inputs: readonly Tensor[]
  readonly outputs: readonly Tensor[]
  readonly attrs: A
  /** @internal */
  readonly device: Device
  /** Why it ran there. @internal */
  readonly reason?: Reason
  /** When it was called, in `TICKS_PER_MS` modulo 2³², if a recorder was listening. @internal */
  readonly start?: number
  /** How long it took, in `TICKS_PER_MS`, if a recorder was listening. @internal */
  readonly ticks?: number
}

/**
 * The gradient for one input, from the gradient of the first output. Write it in ordinary ops, and higher orders
 * follow. For a list input, `index` tells which member is meant.
 */
export type VjpRule<A extends Attrs = Attrs> = (cotangent: Tensor, call: OpCall<A>, index: number) => Tensor | null

/** The gradients for all inputs at once, from those of all outputs. Only the `needed` ones are looked at. */
export type JointVjpRule<A extends Attrs = Attrs> = (
  cotangents: readonly Tensor[],
  call: OpCall<A>,
  needed: readonly boolean[],
) => readonly (Tensor | null)[]

/** The tangents of the outputs from those of the inputs, where null stands for zeros. */
export type JvpRule<A extends Attrs = Attrs> = (
  tangents: readonly (Tensor | null)[],
  call: OpCall<A>,
) => readonly (Tensor | null)[]

/** Makes an op's outputs when its turn comes on an async executor. `signal` aborts if the op is cancelled meanwhile. */
export type LateCompute<A extends Attrs = Attrs> = (
  inputs: readonly Tensor[],
  attrs: A,
  signal: AbortSignal,
) => Tensor[] | Promise<Tensor[]>

export interface ArgumentInfo {
  readonly name: string
  /** A dtype, or the name of the attr that holds it. */
  readonly type: string
  /** For a list of tensors, the name of the attr that counts them. */
  readonly count?: string
}

export interface AttrInfo {
  readonly name: string
  readonly type: AttrKind | 'shape' | 'tensor' | 'func' | `list(${string})`
  readonly default?: unknown
  readonly allowed?: readonly unknown[]
  /** The inputs decide this attr, so it need not be passed. */
  readonly inferred: boolean
}

/** Stands in for the signature of an op that only another engine has. That engine checks each call itself. @internal */
export interface ForeignOp {
  describe(): { inputs: ArgumentInfo[]; outputs: ArgumentInfo[]; attrs: AttrInfo[] }
  /** Where the op runs, given where a built-in one would. */
  place(inputs: readonly Tensor[], scoped: Placement): Placement
  /** From a string, bytes, or nested arrays of them. */
  stringTensor(value: unknown): Tensor
  /** A graph node's attrs in the form that `dispatch` takes. */
  attrsFrom(encoded: ReadonlyMap<string, AttrValue>): Attrs
  /** The reverse, with the attrs that the inputs decide. */
  encodeAttrs(inputTypes: readonly string[], attrs: Attrs): Map<string, AttrValue>
  /** The dtype of each flattened output. It need not be one of ours. */
  outputTypes(inputTypes: readonly string[], attrs: Attrs): string[]
  /** Why a graph from a file may not run it, as words to follow its name. Undefined if it only computes. */
  readonly hazard: string | undefined
}

/** An op's signature, shape rule and derivatives. */
export interface OpDefinition<A extends Attrs = Attrs> {
  /** The raw name, as `tf.execute` takes it. */
  readonly name: string
  readonly inputs: Readonly<Record<string, string | ArgumentSpec>>
  readonly outputs: Readonly<Record<string, string | ArgumentSpec>>
  /** The dtypes allowed for each type attr that is inferred from the inputs. */
  readonly types?: Readonly<Record<string, readonly DType[]>>
  readonly attrs?: { readonly [Name in keyof A]: AttrSpec<A[Name]> }
  /** The shape of each output. It throws when the inputs do not fit together. */
  readonly shape: (inputs: readonly Tensor[], attrs: A) => readonly Shape[]
  /** False if `shape` is only a stand-in, and shapes are known once the op has run. @internal */
  readonly hasShapeRule?: boolean
  /** @internal */
  readonly foreign?: ForeignOp
  /**
   * Writes every element of the outputs. `'view'` means that the output has the first input's elements, and `compute`
   * makes its outputs itself. `late` may stand beside it if the shape rule holds for them.
   * @internal
   */
  readonly kernel:
    | ((inputs: readonly Tensor[], outputs: readonly Tensor[], attrs: A) => void)
    | 'view'
    | { readonly compute: (inputs: readonly Tensor[], attrs: A) => Tensor[]; readonly late?: LateCompute<A> }
  /**
   * A rule for each input that has a gradient, or one rule for all. Null says that the op is not differentiable, and
   * gives null gradients. If this is left out, differentiating the op is an error.
   */
  readonly vjp?: Readonly<Record<string, VjpRule<A>>> | JointVjpRule<A> | null
  /**
   * `'elementwise'` applies the VJP's rules to the tangents, `'linear'` runs the op on them, and `'bilinear'` uses the
   * product rule. If this is left out, the VJP is transposed, which costs a backward pass for each call.
   */
  readonly jvp?: 'elementwise' | 'linear' | 'bilinear' | JvpRule<A>
  /** The op broadcasts its inputs. Its rules may then return the output's shape, which the tape sums back. */
  readonly broadcasts?: boolean
  /** The op draws random numbers or has an effect, so two calls are not interchangeable. */
  readonly stateful?: boolean
  /** What the debugger shows for the op. */
  readonly formula?: OpFormula
}

/** A declared input or output. */
export interface Argument extends ArgumentSpec {
  readonly name: string
}

/** A registered op: its definition, with what dispatch needs worked out once. */
export interface Op<A extends Attrs = Attrs> {
  readonly name: string
  /** @internal */
  readonly definition: OpDefinition
  /** @internal */
  readonly inputs: readonly ResolvedArgument[]
  /** @internal */
  readonly outputs: readonly ResolvedArgument[]
  /** The position of the list among the declared inputs, or -1. @internal */
  readonly listAt: number
  /** How many inputs make a valid call when all are float32, or -1 if some input cannot be. @internal */
  readonly floatArity: number
  /** The attrs of a call that passes none, or undefined if some are required. @internal */
  readonly defaults: A | undefined
}

export interface ResolvedArgument extends Argument {
  /** The dtypes that an input may have. */
  readonly allowed: readonly DType[]
  /** The first declared input with the same type attr, or -1. */
  readonly typeSource: number
  /** An input's gradient rule, where the op has one for each input. */
  readonly rule: VjpRule | undefined
}

/** Which declared input the `index`th of a call's `count` flattened inputs belongs to. */
export function declaredIndex(op: Op, index: number, count: number): number {
  if (op.listAt < 0 || index <= op.listAt) return index
  return Math.max(op.listAt, index - (count - op.inputs.length))
}

/** The declaration of one of a call's flattened inputs. */
export function inputOf(call: Pick<OpCall, 'op' | 'inputs'>, index: number): ResolvedArgument {
  return call.op.inputs[declaredIndex(call.op, index, call.inputs.length)]
}
