import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { encodeAttr } from '../../kernel/api/graphdef/attrs.ts'
import { encodeGraphDef } from '../../kernel/runtime/protos/graph-def.ts'
import { tensorToProto } from '../../kernel/runtime/protos/tensors.ts'
import { shapeToProto } from '../../kernel/runtime/protos/types.ts'

export const fixturePath = (name: string) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url))
export const fixture = (name: string) => readFileSync(fixturePath(name))

export const FLOAT = encodeAttr('type', 'float32')

/** An input that starts with `^` is a control input. */
export function node(name: string, op: string, inputs: string[] = [], attrs: object = {}) {
  return {
    name,
    op,
    inputs: inputs.filter((input) => !input.startsWith('^')),
    controlInputs: inputs.filter((input) => input.startsWith('^')).map((input) => input.slice(1)),
    attrs: new Map(Object.entries(attrs)),
  }
}

export const input = (name: string, shape: (number | null)[] | null = null, dtype = 'float32') =>
  node(name, 'Placeholder', [], { dtype: encodeAttr('type', dtype), shape: { shape: shapeToProto(shape) } })

export const constant = (name: string, value) =>
  node(name, 'Const', [], { dtype: encodeAttr('type', value.dtype), value: { tensor: tensorToProto(value) } })

export const graphDef = (...nodes: ReturnType<typeof node>[]) => encodeGraphDef(nodes)
