import { type DType, DTYPES } from '../../shared/dtype.ts'
import { type Shape, sizeOf, stridesOf } from '../../shared/shape.ts'
import { encode } from '../runtime/leaves.ts'
import { Kernel } from '../runtime/native/enums.ts'
import { launch, type Operand } from '../runtime/native/launch.ts'
import { allocate } from '../runtime/storage.ts'

/** Where the elements of a block lie in some storage, counted in elements. */
export interface Layout {
  readonly offset: number
  readonly strides: readonly number[]
}

export function dense(shape: Shape): Layout {
  return { offset: 0, strides: stridesOf(shape) }
}

/** The block of a tensor that starts at `begin` and advances by `steps`. */
export function block(shape: Shape, begin: readonly number[], steps?: readonly number[]): Layout {
  const strides = stridesOf(shape)
  const offset = begin.reduce((sum, start, axis) => sum + start * strides[axis], 0)
  return { offset, strides: steps === undefined ? strides : strides.map((stride, axis) => stride * steps[axis]) }
}

/** Copies a block of the given shape. Every op that only moves elements is made of these. */
export function copyBlock(
  shape: Shape,
  source: Operand,
  from: Layout,
  target: Operand,
  to: Layout = dense(shape),
): void {
  if (shape.includes(0)) return
  const parameters = [0, from.offset, to.offset]
  for (let axis = 0; axis < shape.length; axis++) {
    if (shape[axis] !== 1) parameters.push(shape[axis], from.strides[axis], to.strides[axis])
  }
  parameters[0] = parameters.length / 3 - 1
  launch(Kernel.Copy, [source], [target], parameters)
}

const CONTIGUOUS: Layout = { offset: 0, strides: [1] }
const REPEATED: Layout = { offset: 0, strides: [0] }

export function copyAll(source: Operand, target: Operand): void {
  copyBlock([target.storage.length], source, CONTIGUOUS, target, CONTIGUOUS)
}

/** Sets every element to the first of `value`. */
export function fillWith(value: Operand, target: Operand): void {
  copyBlock([target.storage.length], value, REPEATED, target, CONTIGUOUS)
}

function constants(value: number): Record<DType, Operand> {
  const entries = DTYPES.map((dtype) => [dtype, { dtype, dims: [], storage: encode([value], dtype) }])
  return Object.fromEntries(entries) as Record<DType, Operand>
}

export const ZERO: Readonly<Record<DType, Operand>> = constants(0)
export const ONE: Readonly<Record<DType, Operand>> = constants(1)

/** Room for an intermediate result inside a kernel. */
export function scratch(dtype: DType, dims: Shape): Operand {
  return { dtype, dims, storage: allocate(dtype, sizeOf(dims)) }
}
