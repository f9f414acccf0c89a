/**
 * Rewrites that give the same bits for every input. That rules out most of school algebra: x·0 and x − x are NaN for an
 * infinite x, x + 0 turns −0 into 0, log(exp(x)) overflows, and regrouping a sum changes its rounding.
 */
import { isFloat } from '../../../shared/dtype.ts'
import { sameShape } from '../../../shared/shape.ts'
import { isHandle } from '../../runtime/handle.ts'
import { setting } from '../../runtime/leaves.ts'
import { integersOf, valuesOf } from '../../runtime/values.ts'
import type { GraphNode } from '../node.ts'
import { isFullyKnown } from '../tensor-type.ts'
import type { GraphEditor, GraphPass } from './editor.ts'

/** Gives the tensor that can stand for the node's output, if there is one. */
type Rule = (inputs: readonly string[], node: GraphNode, editor: GraphEditor) => string | undefined

function isAll(editor: GraphEditor, tensor: string, wanted: number): boolean {
  const value = editor.constantValue(tensor)
  if (value === undefined || isHandle(value.contents)) return false
  const exact = isFloat(value.dtype) ? wanted : wanted + 0
  for (const element of valuesOf(value)) if (!Object.is(Number(element), exact)) return false
  return true
}

function hasTypeOf(editor: GraphEditor, tensor: string, { outputs: [output] }: GraphNode): boolean {
  const { dtype, shape } = editor.typeOf(tensor)
  return dtype === output.dtype && isFullyKnown(shape) && isFullyKnown(output.shape) && sameShape(shape, output.shape)
}

/** `sides` lists the positions at which `element` leaves the other operand as it is. */
function neutral(element: number, sides: readonly number[]): Rule {
  return (inputs, node, editor) => {
    const isNeutralAt = (side: number): boolean =>
      isAll(editor, inputs[side], element) &&
      (editor.typeOf(inputs[side]).shape?.length === 0 || hasTypeOf(editor, inputs[1 - side], node))
    const side = sides.find(isNeutralAt)
    return side === undefined ? undefined : inputs[1 - side]
  }
}

const unchanged: Rule = ([x], node, editor) => (hasTypeOf(editor, x, node) ? x : undefined)

const ownInverse: Rule = ([x], { op }, editor) => {
  const inner = editor.producer(x)
  return inner.op === op ? editor.inputsOf(inner)[0] : undefined
}

const RESHAPES = ['Reshape', 'ExpandDims', 'Squeeze']

const reshape: Rule = ([x], node, editor) => {
  const inner = editor.producer(x)
  const source = RESHAPES.includes(inner.op) ? editor.inputsOf(inner)[0] : x
  const { shape } = node.outputs[0]
  if (hasTypeOf(editor, source, node)) return source
  if (source === x || !isFullyKnown(shape)) return unchanged([x], node, editor)
  const inputs = [source, editor.addConstant(setting(shape), { name: `${node.name}_shape` })]
  return editor.addNode({ name: `${node.name}_merged`, op: 'Reshape', inputs })[0]
}

function orderOf(editor: GraphEditor, tensor: string): number[] | undefined {
  const value = editor.constantValue(tensor)
  return value && integersOf(value).map((axis) => (axis < 0 ? axis + value.size : axis))
}

const transpose: Rule = ([x, perm], node, editor) => {
  const inner = editor.producer(x)
  const [source, innerPerm] = editor.inputsOf(inner)
  const outer = orderOf(editor, perm)
  const first = inner.op === 'Transpose' ? orderOf(editor, innerPerm) : undefined
  const order = outer?.map((axis) => first?.[axis] ?? axis)
  if (order?.every((axis, index) => axis === index)) return first === undefined ? x : source
  if (order === undefined || first === undefined) return undefined
  const inputs = [source, editor.addConstant(setting(order), { name: `${node.name}_order` })]
  return editor.addNode({ name: `${node.name}_merged`, op: 'Transpose', inputs })[0]
}

const RULES: ReadonlyMap<string, Rule> = new Map(
  Object.entries<Rule>({
    Identity: ([x]) => x,
    Mul: neutral(1, [1, 0]),
    RealDiv: neutral(1, [1]),
    AddV2: neutral(-0, [1, 0]),
    Sub: neutral(0, [1]),
    Neg: ownInverse,
    LogicalNot: ownInverse,
    Cast: unchanged,
    BroadcastTo: unchanged,
    Tile: unchanged,
    Slice: unchanged,
    Pad: unchanged,
    Reshape: reshape,
    ExpandDims: reshape,
    Squeeze: reshape,
    Transpose: transpose,
  }),
)

export const algebraicSimplification: GraphPass = {
  version: 1,
  name: 'algebraic simplification',
  run(editor) {
    for (const node of editor.nodes) {
      if (node.device !== '' || node.controlInputs.length > 0) continue
      const simpler = RULES.get(node.op)?.(editor.inputsOf(node), node, editor)
      if (simpler !== undefined) editor.replace(node.name, simpler)
    }
  },
}
