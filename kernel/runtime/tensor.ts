import { inspect } from 'node:util'
import type { DType } from '../../shared/dtype.ts'
import { formatShape, type Shape, sizeOf } from '../../shared/shape.ts'
import type { Device } from './device.ts'
import { describeValue, invalid } from './errors.ts'
import { type Contents, isHandle } from './handle.ts'
import { hooks } from './hooks.ts'
import type { Link } from './observers.ts'
import type { AnyRank, ArrayMap, Rank, ShapeMap } from './rank.ts'
import type { Storage } from './storage.ts'
import { debugString, summarizeValues, summaryOrFailure } from './summary.ts'
import { copyOut, type DataTypeMap, nest, type NestedValues, type TensorData, valuesOf } from './values.ts'
import type { Variable } from './variable.ts'

let nextId = 1

export function nextTensorId(): number {
  return nextId++
}

/** Sets ids aside for tensors that may be made later, and gives the first. */
export function reserveTensorIds(count: number): number {
  return (nextId += count) - count
}

/** Has `body` number its tensors from an id that was reserved. */
export function withTensorIds(first: number, body: () => void): void {
  const resumeAt = nextId
  nextId = first
  try {
    body()
  } finally {
    nextId = resumeAt
  }
}

/** A handle's tensor has -1 for an axis of unknown size. */
function knownSize(dims: Shape): number {
  return dims.includes(-1) ? NaN : sizeOf(dims)
}

async function onceReady(tensor: Tensor): Promise<Tensor> {
  const now = snapshotOf(tensor)
  if (isHandle(now.contents)) await now.contents.ready?.()
  return now
}

/** An immutable array of numbers with a shape, a dtype and a device. Tensors are garbage collected. */
export class Tensor<out R extends Rank = AnyRank> {
  // The fields are declared, not defined, so that the constructor writes each once: every op makes a tensor.

  /** The type of the elements. */
  declare readonly dtype: DType
  /** The number of elements. */
  declare readonly size: number
  /** Identifies the value. A variable's id changes at each assignment, and reads of it share that id. @internal */
  declare id: number
  /** The shape, shared between tensors and so never handed to users. @internal */
  declare readonly dims: Shape
  /** The elements, or a handle to them. @internal */
  declare contents: Contents
  /** @internal */
  declare readonly home: Device
  /** The variable that this is, or is a read of. @internal */
  declare owner: Variable | undefined
  /** What tapes and accumulators know about this tensor. @internal */
  declare links: Link | undefined
  /** The recorder's own. A read of a variable inherits the variable's. @internal */
  declare provenance: unknown

  /** @internal */
  constructor(dims: Shape, dtype: DType, contents: Contents, home: Device) {
    if (home === undefined) throw invalid('Make a tensor with tf.tensor(values), not with new.')
    this.dtype = dtype
    this.size = isHandle(contents) ? knownSize(dims) : contents.length
    this.id = nextId++
    this.dims = dims
    this.contents = contents
    this.home = home
    this.owner = undefined
    this.links = undefined
    this.provenance = undefined
  }

  /** The elements in host memory. For a handle this waits or copies, and may throw. @internal */
  get storage(): Storage {
    const { contents } = this
    return isHandle(contents) ? contents.read() : contents
  }

  /** The size of each axis. An axis on which the components of a parallel tensor differ reads as null. */
  get shape(): ShapeMap[R] {
    const { contents, dims } = this
    return (isHandle(contents) && contents.shape ? contents.shape(dims) : dims.slice()) as ShapeMap[R]
  }

  /** The number of axes. */
  get rank(): number {
    return isHandle(this.contents) ? this.shape.length : this.dims.length
  }

  /** The full name of the device that holds the elements. */
  get device(): string {
    return this.home.name
  }

  /** The only element, as a number. Keeping this instead of the tensor is the cheap way to keep a loss. */
  item(): number {
    if (this.size !== 1 && !Number.isNaN(this.size)) {
      throw invalid(`item() needs a tensor with one element, but this is ${typeOf(this)}. Use arraySync() for all.`)
    }
    hooks.recorder?.readOut(this)
    const value = valuesOf(this)[0]
    if (typeof value === 'bigint' && BigInt(Number(value)) !== value) {
      throw invalid(`item() gives a number, which cannot hold ${value} exactly. dataSync()[0] is a bigint.`)
    }
    return Number(value)
  }

  /** A flat copy of the elements. Halves read as Float32Array, int64 as BigInt64Array and bool as Uint8Array. */
  dataSync<Data extends TensorData = Float32Array>(): Data
  /** A flat copy of the elements, typed by the dtype that you expect. */
  dataSync<D extends DType>(): DataTypeMap[D]
  dataSync(): TensorData {
    hooks.recorder?.readOut(this)
    return copyOut(this)
  }

  /** The elements as nested arrays, or as one number for a scalar. Bools read as 0 and 1, and int64 as bigint. */
  arraySync<Values extends NestedValues = ArrayMap[R]>(): Values {
    hooks.recorder?.readOut(this)
    return nest(valuesOf(this), this.dims) as Values
  }

  /** `dataSync()`, as a promise. */
  data<Data extends TensorData = Float32Array>(): Promise<Data>
  /** `dataSync()`, as a promise, typed by the dtype that you expect. */
  data<D extends DType>(): Promise<DataTypeMap[D]>
  async data(): Promise<TensorData> {
    if (isHandle(this.contents)) return (await onceReady(this)).dataSync()
    return this.dataSync()
  }

  /** `arraySync()`, as a promise. */
  async array<Values extends NestedValues = ArrayMap[R]>(): Promise<Values> {
    if (isHandle(this.contents)) return (await onceReady(this)).arraySync<Values>()
    return this.arraySync<Values>()
  }

  /** The values alone, as in `[0 1 2 ... 4 5 6]`: an axis longer than six shows three at each end. */
  summary(): string {
    return summarizeValues(this)
  }

  /** One line with the values, cut near 100 characters, and the shape, dtype and device. */
  debugString(): string {
    return debugString(this)
  }

  /** The dtype, shape and a summary of the values. `verbose` adds the device. */
  toString(verbose: boolean = false): string {
    const separator = this.dims.length > 1 ? '\n' : ' '
    return `${typeOf(this)}${verbose ? ` on ${this.device}` : ''}${separator}${summaryOrFailure(this)}`
  }

  /** What `JSON.stringify` writes: the dtype, the shape and the flat elements. Those that JSON lacks, such as NaN, are text. */
  toJSON(): { dtype: DType; shape: number[]; values: (number | string)[] } {
    const values = Array.from<number | bigint, number | string>(this.dataSync<TensorData>(), (value) =>
      typeof value === 'number' && Number.isFinite(value) ? value : String(value),
    )
    return { dtype: this.dtype, shape: this.dims.slice(), values }
  }

  /** Logs `toString(verbose)`. */
  print(verbose: boolean = false): void {
    console.log(this.toString(verbose))
  }

  /** Does nothing: tensors are garbage collected. It exists so that TensorFlow.js code runs. */
  dispose(): void {}

  /** Always false: a tensor that you can reach is valid. */
  get isDisposed(): boolean {
    return false
  }

  /** @internal */
  [inspect.custom](): string {
    return this.toString()
  }

  /** JavaScript would turn `t * 2` into NaN, and `t < 1` into false. @internal */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return this.toString()
    throw invalid(
      `JavaScript's operators do not work on tensors (this one is ${typeOf(this)}). Use t.mul(2) for t * 2, ` +
        't.add(1) for t + 1 and t.less(1) for t < 1. Use t.item() for the number in a scalar, and `${t}` for text.',
    )
  }
}

/** A tensor with no axes: one number. */
export type Scalar = Tensor<Rank.R0>
/** A tensor with one axis: a vector. */
export type Tensor1D = Tensor<Rank.R1>
/** A tensor with two axes: a matrix. */
export type Tensor2D = Tensor<Rank.R2>
/** A tensor with three axes. */
export type Tensor3D = Tensor<Rank.R3>
/** A tensor with four axes. */
export type Tensor4D = Tensor<Rank.R4>
/** A tensor with five axes. */
export type Tensor5D = Tensor<Rank.R5>
/** A tensor with six axes. */
export type Tensor6D = Tensor<Rank.R6>

/** The dtype and shape, as in `float32[2,3]`. */
export function typeOf(tensor: Tensor): string {
  return `${tensor.dtype}${formatShape(tensor.dims)}`
}

/** A new tensor on the same elements, which no tape or accumulator knows. */
export function viewOf(tensor: Tensor, dims: Shape = tensor.dims, contents: Contents = tensor.contents): Tensor {
  if (dims !== tensor.dims && sizeOf(dims) !== tensor.size) {
    throw invalid(`${typeOf(tensor)} does not have the ${sizeOf(dims)} elements of shape ${formatShape(dims)}.`)
  }
  return new Tensor(dims, tensor.dtype, contents, tensor.home)
}

/** The tensor itself or, of a variable, a tensor that stands for the value that it has now. No observer is told. */
export function snapshotOf(tensor: Tensor): Tensor {
  if (tensor.owner !== tensor) return tensor
  const read = viewOf(tensor)
  read.id = tensor.id
  read.owner = tensor.owner
  read.provenance = tensor.provenance
  return read
}

/** `role` completes the sentence "… must be a tensor". */
export function assertTensor(value: unknown, role: string): asserts value is Tensor {
  if (!(value instanceof Tensor)) throw invalid(`${role} must be a tensor, but is ${describeValue(value)}.`)
}
