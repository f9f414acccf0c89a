/** Tensors to and from `TensorProto`. */
import { BYTES_PER_ELEMENT, type DType } from '../../../shared/dtype.ts'
import { formatShape, type Shape, sizeOf } from '../../../shared/shape.ts'
import { MAX_RANK } from '../device.ts'
import { TapescopeError } from '../errors.ts'
import type { Operand } from '../native/launch.ts'
import { allocate, bytesOf, checkAllocation } from '../storage.ts'
import type { TensorProto } from './schema.ts'
import { dataTypeName, dtypeFromProto, dtypeToProto, shapeFromProto, shapeToProto } from './types.ts'

/** The elements that are written out one by one. Halves are their 16 bits. */
function listedValues(proto: TensorProto, dtype: DType): readonly (number | boolean | string)[] {
  const { floatVal, doubleVal, halfVal, intVal, int64Val, boolVal } = proto
  const lists = { float32: floatVal, float64: doubleVal, float16: halfVal, bfloat16: halfVal, int64: int64Val }
  return { ...lists, int32: intVal, uint8: intVal, bool: boolVal }[dtype] ?? []
}

/** The dtype and shape that a tensor claims, checked against the data that it has. It allocates nothing. */
export function describeTensorProto(proto: TensorProto): { dtype: DType; dims: Shape } {
  const dtype = dtypeFromProto(proto.dtype)
  if (dtype === undefined) {
    throw new TapescopeError('UNIMPLEMENTED', `Tapescope has no ${dataTypeName(proto.dtype)} tensors.`)
  }
  const dims = shapeFromProto(proto.tensorShape)
  if (dims === null || dims.length > MAX_RANK || !dims.every((size) => size !== null)) {
    throw new TapescopeError('DATA_LOSS', `A constant must have a known shape of at most ${MAX_RANK} axes.`)
  }
  const size = sizeOf(dims)
  const content = proto.tensorContent?.length ?? 0
  const listed = listedValues(proto, dtype).length
  if (content > 0 ? content !== size * BYTES_PER_ELEMENT[dtype] : listed > size) {
    const held = content > 0 ? `${content} bytes` : `${listed} values`
    throw new TapescopeError('DATA_LOSS', `A constant of ${dtype}${formatShape(dims)} cannot hold ${held}.`)
  }
  // An axis of size 0 makes any shape fit in no bytes, so it must not excuse the others.
  checkAllocation(dtype, sizeOf(dims.filter((length) => length > 0)))
  return { dtype, dims }
}

/** Copies the elements out. Where fewer are listed than the shape holds, the last repeats. */
export function tensorFromProto(proto: TensorProto): Operand {
  const { dtype, dims } = describeTensorProto(proto)
  const storage = allocate(dtype, sizeOf(dims))
  if (proto.tensorContent?.length) {
    bytesOf(storage).set(proto.tensorContent)
    // Kernels rely on true being 1.
    if (dtype === 'bool') storage.forEach((value, index) => (storage[index] = Number(value !== 0)))
  } else {
    const convert = dtype === 'int64' ? BigInt : Number
    const listed = listedValues(proto, dtype)
    listed.forEach((value, index) => (storage[index] = convert(value)))
    storage.fill(convert(listed.at(-1) ?? 0) as never, listed.length)
  }
  return { dtype, dims, storage }
}

export function tensorToProto({ dtype, dims, storage }: Operand): TensorProto {
  return { dtype: dtypeToProto(dtype), tensorShape: shapeToProto(dims), tensorContent: bytesOf(storage) }
}
