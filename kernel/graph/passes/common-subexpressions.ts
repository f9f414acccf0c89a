import { isHandle } from '../../runtime/handle.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { type GraphNode, isComposed } from '../node.ts'
import type { GraphEditor, GraphPass } from './editor.ts'

const MAX_COMPARED_BYTES = 512

/** By bits, so that 0 is not −0, and NaN is NaN. */
function keyOfConstant({ dtype, dims, contents, id }: Tensor): string {
  if (isHandle(contents) || contents.byteLength > MAX_COMPARED_BYTES) return `#${id}`
  const bytes = Buffer.from(contents.buffer, contents.byteOffset, contents.byteLength)
  return `${dtype}[${dims.join()}]${bytes.toString('latin1')}`
}

function isPlain(value: unknown): boolean {
  return Array.isArray(value) ? value.every(isPlain) : typeof value !== 'object' && typeof value !== 'function'
}

function keyOf(editor: GraphEditor, node: GraphNode, ops: Map<object, number>): string | undefined {
  const { operation, attrs, device, colocateWith, controlInputs } = node
  const value = node.op === 'Const' ? editor.constantValue(node.name) : undefined
  if (value !== undefined) return JSON.stringify([keyOfConstant(value), device, controlInputs])
  if (isComposed(operation) || node.isStateful || !Object.values(attrs).every(isPlain)) return undefined
  // A user's op may have been registered again under its name.
  if (!ops.has(operation)) ops.set(operation, ops.size)
  const parts = [ops.get(operation), editor.inputsOf(node), attrs, device, colocateWith, controlInputs]
  const exact = (_: string, item: unknown): unknown =>
    typeof item === 'number' || typeof item === 'bigint' ? `#${Object.is(item, -0) ? '-0' : item}` : item
  return JSON.stringify(parts, exact)
}

/** Keeps one of the nodes that apply the same op to the same inputs. */
export const commonSubexpressions: GraphPass = {
  version: 1,
  name: 'common subexpressions',
  run(editor) {
    const first = new Map<string, GraphNode>()
    const ops = new Map<object, number>()
    for (const node of editor.nodes) {
      const key = keyOf(editor, node, ops)
      if (key === undefined) continue
      const twin = first.get(key)
      if (twin === undefined) first.set(key, node)
      else node.outputs.forEach((_, index) => editor.replace(`${node.name}:${index}`, `${twin.name}:${index}`))
    }
  },
}
