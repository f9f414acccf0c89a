/** Attrs between TensorFlow's encoding and plain values. */
import { type DType, isDType } from '../../../shared/dtype.ts'
import type { AttrKind, Attrs } from '../../runtime/op.ts'
import type { NodeDef } from '../../runtime/protos/graph-def.ts'
import type { AttrValue } from '../../runtime/protos/schema.ts'
import { dataTypeName, dtypeToProto, shapeFromProto } from '../../runtime/protos/types.ts'

/** Hints to TensorFlow's own kernels, which change no result. */
const HINTS = new Set(['use_cudnn_on_gpu', 'grad_a', 'grad_b', 'grad_x', 'grad_y'])

const text = (bytes: Uint8Array): string => new TextDecoder().decode(bytes)

/** Tensors and functions have no plain form, and give undefined. */
function plainValue({ s, i, f, b, type, shape, list }: AttrValue): unknown {
  if (list !== undefined)
    return list.i?.map(Number) ?? list.type?.map(dataTypeName) ?? list.f ?? list.s?.map(text) ?? []
  if (s !== undefined) return text(s)
  if (i !== undefined) return Number(i)
  if (type !== undefined) return dataTypeName(type)
  return shape === undefined ? (f ?? b) : shapeFromProto(shape)
}

/** The attrs that say what a node computes. Those that start with `_` are TensorFlow's notes to itself. */
export function plainAttrs({ attrs }: NodeDef): Attrs {
  const meaningful = [...attrs].filter(([name]) => !name.startsWith('_') && !HINTS.has(name))
  return Object.fromEntries(meaningful.map(([name, value]) => [name, plainValue(value)]))
}

/** The types among a node's attrs. */
export function typesOf({ attrs }: NodeDef): string[] {
  return [...attrs]
    .flatMap(([name, { type, list }]) => (name.startsWith('_') ? [] : (list?.type ?? type ?? [])))
    .map(dataTypeName)
}

/** The first of them that is not one of our dtypes. */
export function foreignType(node: NodeDef): string | undefined {
  return typesOf(node).find((name) => !isDType(name))
}

export function encodeAttr(kind: AttrKind, value: unknown): AttrValue {
  switch (kind) {
    case 'bool':
      return { b: value as boolean }
    case 'int':
      return { i: value as number }
    case 'float':
      return { f: value as number }
    case 'string':
      return { s: new TextEncoder().encode(value as string) }
    case 'type':
      return { type: dtypeToProto(value as DType) }
    case 'list(int)':
      return { list: { i: value as number[] } }
  }
}
