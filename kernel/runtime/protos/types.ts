/** Dtypes and shapes as TensorFlow's protocol buffers spell them. */
import { type DType, isDType } from '../../../shared/dtype.ts'
import type { TensorShapeProto } from './schema.ts'

/** TensorFlow's `DataType`. A name's index is its number. */
const DATA_TYPES: readonly string[] = (
  'invalid float32 float64 int32 uint8 int16 int8 string complex64 int64 bool qint8 quint8 qint32 bfloat16 qint16 ' +
  'quint16 uint16 complex128 float16 resource variant uint32 uint64'
).split(' ')

/** The name of a `DataType`, which need not be one of our dtypes. */
export function dataTypeName(type: number = 0): string {
  return DATA_TYPES[type] ?? `type ${type}`
}

/** -1 for an unknown name. */
export function dataTypeNumber(name: string): number {
  return DATA_TYPES.indexOf(name)
}

export function dtypeFromProto(type: number | undefined): DType | undefined {
  const name = dataTypeName(type)
  return isDType(name) ? name : undefined
}

export function dtypeToProto(dtype: DType): number {
  return DATA_TYPES.indexOf(dtype)
}

/** Null stands for an unknown size, and in place of the whole for an unknown rank. */
export function shapeFromProto({ dim = [], unknownRank }: TensorShapeProto = {}): (number | null)[] | null {
  return unknownRank ? null : dim.map(({ size = 0 }) => (Number(size) < 0 ? null : Number(size)))
}

export function shapeToProto(shape: readonly (number | null)[] | null): TensorShapeProto {
  return shape === null ? { unknownRank: true } : { dim: shape.map((size) => ({ size: size ?? -1 })) }
}
