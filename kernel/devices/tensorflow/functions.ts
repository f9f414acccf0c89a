/** Composes several of TensorFlow's ops into a function, which then costs one trip to a worker and not one an op. */
import type { Attrs } from '../../runtime/op.ts'
import { dataTypeNumber } from '../../runtime/protos/types.ts'
import { attrToProto } from './attrs.ts'
import type { FunctionDef, FunctionNode, OpDef } from './protos.ts'
import { attrDefOf, completeAttrs, outputTypes } from './signature.ts'

/** A tensor inside a function. */
export interface Wire {
  readonly name: string
  readonly dtype: string
}

/** Adds an op to the function, and gives its first output. */
export type AddOp = (op: string, inputs: readonly Wire[], attrs?: Attrs) => Wire

export type FunctionBody = (add: AddOp, parameters: readonly Wire[]) => readonly Wire[]

const definitions = new Map<string, FunctionDef>()

/** One definition is made for each label and list of dtypes, so `body` must depend on nothing else. */
export function defineFunction(
  ops: ReadonlyMap<string, OpDef>,
  label: string,
  dtypes: readonly string[],
  body: FunctionBody,
): FunctionDef {
  const name = ['Tapescope', label, ...dtypes].join('_')
  const known = definitions.get(name)
  if (known !== undefined) return known

  const nodeDef: FunctionNode[] = []
  const add: AddOp = (op, inputs, given = {}) => {
    const def = ops.get(op)!
    const attrs = completeAttrs(
      def,
      inputs.map(({ dtype }) => dtype),
      given,
    )
    const encoded = Object.entries(attrs).map(
      ([key, value]) => [key, attrToProto(attrDefOf(def, key)!, value)] as const,
    )
    const node = `node${nodeDef.length}`
    nodeDef.push({ name: node, op, input: inputs.map((wire) => wire.name), attr: Object.fromEntries(encoded) })
    return { name: `${node}:${def.outputArg![0].name}:0`, dtype: outputTypes(def, attrs)[0] }
  }
  const parameters = dtypes.map((dtype, index) => ({ name: `input${index}`, dtype }))
  const results = body(add, parameters)
  const definition: FunctionDef = {
    signature: {
      name,
      inputArg: parameters.map((wire) => ({ name: wire.name, type: dataTypeNumber(wire.dtype) })),
      outputArg: results.map((wire, index) => ({ name: `output${index}`, type: dataTypeNumber(wire.dtype) })),
    },
    nodeDef,
    ret: Object.fromEntries(results.map((wire, index) => [`output${index}`, wire.name])),
  }
  definitions.set(name, definition)
  return definition
}

export function castWire(add: AddOp, wire: Wire, dtype: string): Wire {
  return wire.dtype === dtype ? wire : add('Cast', [wire], { DstT: dtype })
}
