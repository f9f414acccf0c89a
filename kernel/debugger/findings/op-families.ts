// The groups of ops that several detectors treat alike.
import { broadcastShapes, sameShape } from '../../../shared/shape.ts'
import type { OpCall } from '../../runtime/op.ts'

/** These keep every element's value and row-major position. */
export const VIEWS: ReadonlySet<string> = new Set([
  'Identity',
  'StopGradient',
  'Copy',
  'Cast',
  'CheckNumerics',
  'Reshape',
  'ExpandDims',
  'Squeeze',
])

/** These only move or pick the elements of their first input. */
export const REARRANGEMENTS: ReadonlySet<string> = new Set([
  ...VIEWS,
  'Transpose',
  'Slice',
  'StridedSlice',
  'Split',
  'SplitV',
  'Unpack',
  'GatherV2',
  'ReverseV2',
])

/** Sums of products, with which a layer applies its weights. */
export const CONTRACTIONS: ReadonlySet<string> = new Set([
  'MatMul',
  'BatchMatMulV2',
  'Einsum',
  'Conv2D',
  'Conv2DBackpropInput',
  'DepthwiseConv2dNative',
])

/** These apply a softmax along the last axis of their first input. */
export const SOFTMAXES: ReadonlySet<string> = new Set([
  'Softmax',
  'LogSoftmax',
  'SoftmaxCrossEntropyWithLogits',
  'SparseSoftmaxCrossEntropyWithLogits',
])

const OTHER_ELEMENTWISE = new Set(['Cast', 'Copy', 'StopGradient', 'AddN', 'BiasAdd', 'Floor', 'Ceil', 'Round'])

/** Whether each element of the result comes from the matching element of each input, after broadcasting. */
export function isElementwise({ op, inputs, outputs }: OpCall): boolean {
  const { jvp, broadcasts } = op.definition
  if (jvp !== 'elementwise' && !broadcasts && !OTHER_ELEMENTWISE.has(op.name)) return false
  const { dims } = outputs[0]
  return inputs.every((input) => sameShape(broadcastShapes(dims, input.dims) ?? [-1], dims))
}
