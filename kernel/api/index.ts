// The `tf` namespace. Whatever is exported here is promised to users.
/// <reference types="node" preserve="true" />
import './methods/index.ts'

export type { DType, DType as DataType } from '../../shared/dtype.ts'
export { Rank, type ShapeMap } from '../runtime/rank.ts'
export {
  type Scalar,
  Tensor,
  type Tensor1D,
  type Tensor2D,
  type Tensor3D,
  type Tensor4D,
  type Tensor5D,
  type Tensor6D,
} from '../runtime/tensor.ts'
export type { DataTypeMap } from '../runtime/values.ts'
export { Variable } from '../runtime/variable.ts'
export type { TensorLike, TypedArray } from './conversion.ts'
export * from './runtime.ts'

export * from './functions/activations.ts'
export * from './functions/arithmetic.ts'
export * from './functions/blocks.ts'
export * from './functions/buffer.ts'
export * from './functions/clipping.ts'
export * from './functions/convolution.ts'
export * from './functions/creation.ts'
export * from './functions/einsum.ts'
export * from './functions/grids.ts'
export * from './functions/identity.ts'
export * from './functions/indexing.ts'
export * from './functions/joining.ts'
export * from './functions/lifetime.ts'
export * from './functions/logic.ts'
export * from './functions/math.ts'
export * from './functions/networks.ts'
export * from './functions/padding.ts'
export * from './functions/pooling.ts'
export * from './functions/products.ts'
export * from './functions/random.ts'
export * from './functions/ranked.ts'
export * from './functions/reductions.ts'
export * from './functions/searching.ts'
export * from './functions/shaping.ts'
export * from './functions/slicing.ts'
export * from './functions/statistics.ts'
export * from './functions/variables.ts'
export * from './functions/volumes.ts'
export * from './functions/wrap.ts'
export * from './stand-ins.ts'
export { step } from './step.ts'

/** Resizing and colour conversion of images. */
export * as image from './namespaces/image.ts'
/** Linear algebra on matrices and batches of them. */
export * as linalg from './namespaces/linalg.ts'
/** The confusion matrix. */
export * as math from './namespaces/math.ts'
/** Frames and windows of signals. */
export * as signal from './namespaces/signal.ts'
/** Shuffling and other helpers for plain JS values. */
export * as util from './namespaces/util.ts'

/** Loss functions. Each takes the labels first, and by default gives the mean over the batch. */
export * as losses from './namespaces/losses.ts'
export { Reduction } from './reduction.ts'

/** The optimizers. */
export * as train from './train/index.ts'
export { Optimizer } from './train/optimizer.ts'
export * from './train/rules.ts'
export type { NamedTensor } from './train/slots.ts'

/** Reading and writing CSV, NumPy, IDX and safetensors files, and checkpoints. */
export * as io from './io/index.ts'
export { type FileSystem, registerFileSystem } from './io/file-system.ts'
export * from './layers/exports.ts'
export { importGraphDef, type ImportOptions } from './graphdef/index.ts'
