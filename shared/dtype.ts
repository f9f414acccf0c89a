/** Every dtype. The order is that of the `DType` enum in the native engine. */
export const DTYPES = ['float32', 'float64', 'float16', 'bfloat16', 'int32', 'int64', 'uint8', 'bool'] as const

/** The type of a tensor's elements. */
export type DType = (typeof DTYPES)[number]

/** The dtypes that only TensorFlow has. Its ops give such tensors, and only its ops take them. Tape files store the order. */
export const FOREIGN_DTYPES: readonly string[] =
  'int8 int16 uint16 uint32 uint64 complex64 complex128 string resource variant qint8 quint8 qint16 quint16 qint32'.split(
    ' ',
  )

/** What the dtype of a recorded value is an index into. A value of a foreign dtype has no elements or summary there. */
export const RECORDED_DTYPES: readonly string[] = [...DTYPES, ...FOREIGN_DTYPES]

export const BYTES_PER_ELEMENT: Readonly<Record<DType, number>> = {
  float32: 4,
  float64: 8,
  float16: 2,
  bfloat16: 2,
  int32: 4,
  int64: 8,
  uint8: 1,
  bool: 1,
}

/** The spelling for places where room is short, as in `f32[2,3]`. */
export const SHORT_DTYPE_NAMES: Readonly<Record<DType, string>> = {
  float32: 'f32',
  float64: 'f64',
  float16: 'f16',
  bfloat16: 'bf16',
  int32: 'i32',
  int64: 'i64',
  uint8: 'u8',
  bool: 'bool',
}

export function shortNameOf(dtype: string): string {
  return isDType(dtype) ? SHORT_DTYPE_NAMES[dtype] : dtype
}

export function isDType(value: unknown): value is DType {
  return DTYPES.includes(value as DType)
}

export function isForeignDType(value: unknown): boolean {
  return FOREIGN_DTYPES.includes(value as string)
}

export function isHalf(dtype: DType): boolean {
  return dtype === 'float16' || dtype === 'bfloat16'
}

/** Only float dtypes carry gradients. */
export function isFloat(dtype: DType): boolean {
  return dtype === 'float32' || dtype === 'float64' || isHalf(dtype)
}

/** No op on complex numbers or variants has a gradient rule. Tapes follow them so as to say that, and not give null. */
export function mayCarryGradient(dtype: DType): boolean {
  return isFloat(dtype) || (dtype as string).startsWith('complex') || (dtype as string) === 'variant'
}

export function isInteger(dtype: DType): boolean {
  return dtype === 'int32' || dtype === 'int64' || dtype === 'uint8'
}
