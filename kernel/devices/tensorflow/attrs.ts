/** Attr values between their JS form and `AttrValue`. */
import { hostDevice } from '../../runtime/device-list.ts'
import { describeValue, invalid, TapescopeError } from '../../runtime/errors.ts'
import type { AttrValue, TensorProto, TensorShapeProto } from '../../runtime/protos/schema.ts'
import { tensorFromProto, tensorToProto } from '../../runtime/protos/tensors.ts'
import { dataTypeName, dataTypeNumber, shapeFromProto, shapeToProto } from '../../runtime/protos/types.ts'
import { Tensor } from '../../runtime/tensor.ts'
import { type AttrDef, attrValues } from './protos.ts'

interface Kind {
  readonly field: 's' | 'i' | 'f' | 'b' | 'type' | 'shape' | 'tensor'
  readonly description: string
  accepts(value: unknown): boolean
  toProto(value: never): unknown
  fromProto(value: never): unknown
}

const same = (value: unknown): unknown => value
const isSize = (size: unknown): boolean => size === null || (Number.isSafeInteger(size) && (size as number) >= -1)

const KINDS: Readonly<Record<string, Kind>> = {
  string: {
    field: 's',
    description: 'a string',
    accepts: (value) => typeof value === 'string' || value instanceof Uint8Array,
    toProto: (value: string | Uint8Array) => Buffer.from(value),
    fromProto: (bytes: Uint8Array) => Buffer.from(bytes).toString(),
  },
  int: {
    field: 'i',
    description: 'an integer',
    accepts: (value) =>
      Number.isSafeInteger(value) || (typeof value === 'bigint' && BigInt.asIntN(64, value) === value),
    toProto: String,
    fromProto: (digits: string) => (Number.isSafeInteger(Number(digits)) ? Number(digits) : BigInt(digits)),
  },
  float: {
    field: 'f',
    description: 'a number',
    accepts: (value) => typeof value === 'number',
    toProto: same,
    fromProto: same,
  },
  bool: {
    field: 'b',
    description: 'true or false',
    accepts: (value) => typeof value === 'boolean',
    toProto: same,
    fromProto: same,
  },
  type: {
    field: 'type',
    description: 'a dtype, such as "float32"',
    accepts: (value) => typeof value === 'string' && dataTypeNumber(value) >= 0,
    toProto: dataTypeNumber,
    fromProto: (type: number) => dataTypeName(type),
  },
  shape: {
    field: 'shape',
    description: 'a shape, with null for what is unknown',
    accepts: (value) => value === null || (Array.isArray(value) && Array.from(value).every(isSize)),
    toProto: shapeToProto,
    fromProto: (shape: TensorShapeProto) => shapeFromProto(shape),
  },
  tensor: {
    field: 'tensor',
    description: 'a tensor',
    accepts: (value) => value instanceof Tensor,
    toProto: tensorToProto,
    fromProto(proto: TensorProto) {
      const { dims, dtype, storage } = tensorFromProto(proto)
      return new Tensor(dims, dtype, storage, hostDevice)
    },
  },
}

const isList = ({ type }: AttrDef): boolean => type.startsWith('list(')
const kindOf = (def: AttrDef): Kind | undefined => KINDS[isList(def) ? def.type.slice('list('.length, -1) : def.type]

export function describeAttr(def: AttrDef): string {
  const description = kindOf(def)?.description ?? 'a function'
  return isList(def) ? `an array, each item ${description}` : description
}

/** Undefined for a function, which has no JS form. */
export function attrFromProto(def: AttrDef, value: AttrValue): unknown {
  const kind = kindOf(def)
  if (kind === undefined) return undefined
  const convert = (item: unknown): unknown => kind.fromProto(item as never)
  if (isList(def)) return Array.from<unknown>(value.list?.[kind.field] ?? []).map(convert)
  return value[kind.field] === undefined ? undefined : convert(value[kind.field])
}

export function allowedValues(def: AttrDef): unknown[] | undefined {
  const asList = isList(def) ? def : { ...def, type: `list(${def.type})` }
  return def.allowedValues && (attrFromProto(asList, def.allowedValues) as unknown[])
}

export function attrToProto(def: AttrDef, value: unknown): AttrValue {
  const kind = kindOf(def)
  if (kind === undefined) {
    throw new TapescopeError('UNIMPLEMENTED', `the attr ${def.name} is a TensorFlow function, and none can be passed.`)
  }
  const items: unknown[] = isList(def) && Array.isArray(value) ? Array.from(value) : [value]
  if ((isList(def) && !Array.isArray(value)) || !items.every((item) => kind.accepts(item))) {
    throw invalid(`the attr ${def.name} must be ${describeAttr(def)}, but is ${describeValue(value)}.`)
  }
  const allowed = allowedValues(def)
  const stray = allowed && items.find((item) => !allowed.includes(item))
  if (stray !== undefined) {
    throw invalid(`the attr ${def.name} must be one of ${allowed!.join(', ')}, but is ${describeValue(stray)}.`)
  }
  const converted = items.map((item) => kind.toProto(item as never))
  return isList(def) ? { list: { [kind.field]: converted } } : { [kind.field]: converted[0] }
}

/** Most calls repeat a few dtypes, flags and counts, and encoding one costs as much as a small op. */
const encodings = new WeakMap<AttrDef, Map<unknown, Uint8Array>>()
const MAX_ENCODINGS = 64

export function encodeAttr(def: AttrDef, value: unknown): Uint8Array {
  const known = encodings.get(def) ?? encodings.set(def, new Map()).get(def)!
  const encoded = known.get(value) ?? attrValues.encode(attrToProto(def, value))
  if (typeof value !== 'object' && def.type !== 'float' && known.size < MAX_ENCODINGS) known.set(value, encoded)
  return encoded
}
