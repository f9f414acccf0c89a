import { Reason } from '../../../shared/recording/placement.ts'
import type { DType } from '../../../shared/dtype.ts'
import { copyTo } from '../../runtime/dispatch.ts'
import { placementNamed } from '../../runtime/placement.ts'
import type { Rank } from '../../runtime/rank.ts'
import { Tensor } from '../../runtime/tensor.ts'
import type { Variable } from '../../runtime/variable.ts'
import { TensorBuffer } from '../functions/buffer.ts'
import { onesLike, zerosLike } from '../functions/creation.ts'
import * as identity from '../functions/identity.ts'
import { variable } from '../functions/variables.ts'
import { installMethods } from './install.ts'

/** The chained forms of the functions that keep a tensor's shape and change its kind. */
export interface ConversionMethods<R extends Rank> {
  /**
   * The values in another dtype. Floats become integers by dropping the fraction, and no gradient passes an integer.
   */
  cast<T extends Tensor = Tensor<R>>(dtype: DType): T
  /** Another name for `cast`. */
  asType(dtype: DType): Tensor<R>
  /** The values as float32. */
  toFloat(): Tensor<R>
  /** The values as int32, without their fractions. No gradient passes this. */
  toInt(): Tensor<R>
  /** Whether each value is other than 0. */
  toBool(): Tensor<R>
  /** A copy on a device, such as `'CPU:1'`. Its gradient is copied back. */
  to(device: string): Tensor<R>
  /** A new tensor with the same values. Of a variable, it keeps the values that the variable has now. */
  clone(): Tensor<R>
  /** The same values, as a constant: no gradient flows back through the result. */
  stopGradient(): Tensor<R>
  /** The same values, or an error with `message` if any is NaN or infinite. The gradient is checked too. */
  checkNumerics(message?: string): Tensor<R>
  /** A variable that starts with these values. */
  variable(trainable?: boolean, name?: string, dtype?: DType): Variable<R>
  /** Zeros with this shape and dtype. */
  zerosLike(): Tensor<R>
  /** Ones with this shape and dtype. */
  onesLike(): Tensor<R>
  /** A copy of the elements in a buffer, whose elements can be set. */
  bufferSync<D extends DType = 'float32'>(): TensorBuffer<R, D>
  /** `bufferSync()`, as a promise. */
  buffer<D extends DType = 'float32'>(): Promise<TensorBuffer<R, D>>
}

function bufferSync(x: Tensor): TensorBuffer<Rank, DType> {
  return new TensorBuffer(x.dims, x.dtype, x.dataSync())
}

installMethods<ConversionMethods<Rank>>(Tensor.prototype, {
  ...identity,
  asType: identity.cast,
  toFloat: (x: Tensor) => identity.cast(x, 'float32'),
  toInt: (x: Tensor) => identity.cast(x, 'int32'),
  toBool: (x: Tensor) => identity.cast(x, 'bool'),
  to(x: Tensor, name: string) {
    const { device, reason } = placementNamed(name)
    return copyTo(device, x, reason === Reason.Fallback ? reason : Reason.Request)
  },
  variable,
  zerosLike,
  onesLike,
  bufferSync,
  buffer: async (x: Tensor) => bufferSync(x),
})
