/** The part of TensorFlow's protocol buffers that graphs and attrs are made of. Unlisted fields are skipped on reading. */
import { createRequire } from 'node:module'
import type * as Protobuf from 'protobufjs'

const COMMON_MESSAGES = `
  message TensorShapeProto {
    message Dim { int64 size = 1; }
    repeated Dim dim = 2;
    bool unknownRank = 3;
  }
  message TensorProto {
    int32 dtype = 1;
    TensorShapeProto tensorShape = 2;
    bytes tensorContent = 4;
    repeated float floatVal = 5;
    repeated double doubleVal = 6;
    repeated int32 intVal = 7;
    repeated int64 int64Val = 10;
    repeated bool boolVal = 11;
    repeated int32 halfVal = 13;
  }
  message AttrValue {
    message List {
      repeated bytes s = 2;
      repeated int64 i = 3;
      repeated float f = 4;
      repeated bool b = 5;
      repeated int32 type = 6;
      repeated TensorShapeProto shape = 7;
      repeated TensorProto tensor = 8;
      repeated bytes func = 9;
    }
    oneof value {
      List list = 1;
      bytes s = 2;
      int64 i = 3;
      float f = 4;
      bool b = 5;
      int32 type = 6;
      TensorShapeProto shape = 7;
      TensorProto tensor = 8;
      string placeholder = 9;
      bytes func = 10;
    }
  }`

/** An int64 is read as its decimal digits, and may be written as a number too. */
type Int64 = string | number

export interface TensorShapeProto {
  readonly dim?: readonly { readonly size?: Int64 }[]
  readonly unknownRank?: boolean
}

export interface TensorProto {
  readonly dtype?: number
  readonly tensorShape?: TensorShapeProto
  readonly tensorContent?: Uint8Array
  readonly floatVal?: readonly number[]
  readonly doubleVal?: readonly number[]
  readonly intVal?: readonly number[]
  readonly int64Val?: readonly Int64[]
  readonly boolVal?: readonly boolean[]
  readonly halfVal?: readonly number[]
}

interface AttrScalars {
  s: Uint8Array
  i: Int64
  f: number
  b: boolean
  type: number
  shape: TensorShapeProto
  tensor: TensorProto
  func: Uint8Array
}

/** Has one member. */
export interface AttrValue extends Readonly<Partial<AttrScalars>> {
  readonly list?: { readonly [Kind in keyof AttrScalars]?: readonly AttrScalars[Kind][] }
  readonly placeholder?: string
}

/** Reads and writes one kind of message as a plain object, from which fields that have their default are absent. */
export interface MessageCodec<Message> {
  /** Bytes in the result are views of `bytes`. It throws a plain error on damage. */
  decode(bytes: Uint8Array): Message
  encode(message: Message): Uint8Array
  /** How many JS values `decode` would make. It allocates nothing, and stops counting at `limit`. */
  countValues(bytes: Uint8Array, limit: number): number
}

const LENGTH_DELIMITED = 2
const PACKED_WIDTHS: Readonly<Record<string, number>> = { float: 4, double: 8, int32: 1, int64: 1, bool: 1 }

/** Loaded on first use, because most programs never touch a protocol buffer. */
const protobuf = (): typeof Protobuf => createRequire(import.meta.url)('protobufjs') as typeof Protobuf

function countValues(type: Protobuf.Type, reader: Protobuf.Reader, end: number, limit: number): number {
  let count = 0
  while (reader.pos < end && count <= limit) {
    count++
    const tag = reader.uint32()
    if ((tag & 7) !== LENGTH_DELIMITED) {
      reader.skipType(tag & 7, 0, tag >>> 3)
      continue
    }
    const field = type.fieldsById[tag >>> 3] as Protobuf.Field | undefined
    const length = reader.uint32()
    const next = reader.pos + length
    if (next > end) throw new RangeError('a length runs past the end')
    const inner = field?.resolve().resolvedType as Protobuf.Type | null | undefined
    if (inner) count += countValues(inner, reader, next, limit - count)
    else if (field?.repeated && field.type in PACKED_WIDTHS) count += length / PACKED_WIDTHS[field.type]
    reader.pos = next
  }
  return count
}

/**
 * The codec of the message `name`, which is one of the common ones or is declared in `messages`, in proto3 syntax.
 * `countValues` does not look inside a `map<…>`: declare one as its repeated entries, which is the same on the wire.
 */
export function messageCodec<Message extends object>(name: string, messages: string = ''): MessageCodec<Message> {
  let parsed: Protobuf.Type | undefined
  const type = (): Protobuf.Type =>
    (parsed ??= protobuf().parse(`syntax = "proto3"; ${COMMON_MESSAGES} ${messages}`).root.lookupType(name))
  return {
    decode: (bytes) => type().toObject(type().decode(bytes), { longs: String }) as Message,
    encode: (message) => type().encode(type().fromObject(message)).finish(),
    countValues: (bytes, limit) => countValues(type(), protobuf().Reader.create(bytes), bytes.length, limit),
  }
}
