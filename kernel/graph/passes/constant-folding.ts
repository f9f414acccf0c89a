import { BYTES_PER_ELEMENT } from '../../../shared/dtype.ts'
import { type Shape, sizeOf } from '../../../shared/shape.ts'
import { fill } from '../../ops/algebra.ts'
import { hostDevice } from '../../runtime/device-list.ts'
import { dispatch, unobserved } from '../../runtime/dispatch.ts'
import { TapescopeError } from '../../runtime/errors.ts'
import { isHandle } from '../../runtime/handle.ts'
import { encode } from '../../runtime/leaves.ts'
import { onDevice } from '../../runtime/placement.ts'
import { withRunner } from '../../runtime/runner.ts'
import { Tensor } from '../../runtime/tensor.ts'
import { type GraphNode, isComposed } from '../node.ts'
import { isFullyKnown } from '../tensor-type.ts'
import type { GraphEditor, GraphPass } from './editor.ts'

/** A result may outgrow its inputs by this much. A larger one is cheaper to compute again than to keep. */
const MAX_GROWTH_BYTES = 1 << 20

/** The ops that look only at their input's shape. */
function fromShape({ op, outputs: [{ dtype }] }: GraphNode, shape: Shape): Tensor[] | undefined {
  if (op === 'Shape') return [new Tensor([shape.length], dtype, encode(shape, dtype), hostDevice)]
  return op === 'ZerosLike' || op === 'OnesLike' ? [fill(shape, Number(op === 'OnesLike'), dtype)] : undefined
}

function fold(editor: GraphEditor, node: GraphNode): readonly Tensor[] | undefined {
  const { operation, attrs, outputs } = node
  if (isComposed(operation) || node.isStateful || node.controlInputs.length > 0 || outputs.length === 0)
    return undefined
  const inputs = editor.inputsOf(node)
  const values = inputs.map((input) => editor.constantValue(input))
  const bytesIn = values.reduce((bytes, value) => bytes + (value?.contents.byteLength ?? 0), 0)
  const bytesOut = outputs.reduce(
    (bytes, { dtype, shape }) => bytes + (isFullyKnown(shape) ? sizeOf(shape) * BYTES_PER_ELEMENT[dtype] : 0),
    0,
  )
  if (bytesOut > bytesIn + MAX_GROWTH_BYTES) return undefined
  if (values.every((value) => value?.home === hostDevice && !isHandle(value.contents))) {
    return dispatch(operation, values as Tensor[], attrs)
  }
  const shape = inputs.length === 1 ? editor.typeOf(inputs[0]).shape : null
  return isFullyKnown(shape) ? fromShape(node, shape) : undefined
}

/** Computes once, with the same kernels, what depends on no input, variable or random number. */
export const constantFolding: GraphPass = {
  version: 1,
  name: 'constant folding',
  run(editor) {
    for (const node of editor.nodes) {
      let values
      try {
        values = unobserved(() => withRunner(undefined, () => onDevice(hostDevice, () => fold(editor, node))))
      } catch (error) {
        // A node that fails stays, to fail when the graph runs.
        if (!(error instanceof TapescopeError)) throw error
      }
      values?.forEach((value, index) =>
        editor.replace(`${node.name}:${index}`, editor.addConstant(value, { name: `${node.name}_folded` })),
      )
    }
  },
}
