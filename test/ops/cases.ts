/** At least one call of every registered op, away from kinks, with float64 inputs. */
import * as tf from '../../kernel/api/index.ts'

export interface Case {
  op: string
  inputs: tf.Tensor[]
  attrs?: Record<string, unknown>
}

let draws = 0

/** Distinct values between the bounds. */
export function real(shape, low = -2, high = 2) {
  return tf
    .execute('RandomUniform', [ints(shape)], { dtype: 'float64', seed: ++draws })[0]
    .mul(high - low)
    .add(low)
}

const ints = (values) => tf.tensor(values, undefined, 'int32')
const positive = (shape) => real(shape, 0.5, 2)
const bools = (shape) => real(shape).greater(0)
const wellConditioned = (batch, n) => real([...batch, n, n], -0.5, 0.5).add(tf.eye(n).cast('float64').mul(2))

const each = (ops, inputs, attrs?): Case[] => ops.split(' ').map((op) => ({ op, inputs: inputs(op), attrs }))
const flagPairs = (a, b) =>
  [false, true].flatMap((first) => [false, true].map((second) => ({ [a]: first, [b]: second })))

const WINDOWS = [
  { strides: [1, 1, 1, 1], padding: 'VALID' },
  { strides: [1, 2, 2, 1], padding: 'SAME' },
  { strides: [1, 1, 1, 1], padding: 'SAME', dilations: [1, 2, 3, 1] },
  { strides: [1, 2, 1, 1], padding: 'VALID', dilations: [1, 2, 2, 1] },
  { strides: [1, 1, 2, 1], padding: 'EXPLICIT', explicit_paddings: [0, 0, 2, 1, 0, 3, 0, 0], dilations: [1, 3, 1, 1] },
]

function convolutions(op, filterShape): Case[] {
  return WINDOWS.flatMap((attrs) => {
    const [image, filter] = [real([2, 6, 5, 4]), real(filterShape)]
    const result = real(tf.execute(op, [image, filter], attrs)[0].shape)
    return [
      { op, inputs: [image, filter], attrs },
      { op: `${op}BackpropInput`, inputs: [ints(image.shape), filter, result], attrs },
      { op: `${op}BackpropFilter`, inputs: [image, ints(filterShape), result], attrs },
    ]
  })
}

function pools(): Case[] {
  return WINDOWS.slice(0, 2).flatMap((window) => {
    const [image, attrs] = [real([2, 5, 4, 2]), { ...window, ksize: [1, 3, 2, 1] }]
    const [pooled] = tf.execute('MaxPool', [image], attrs)
    return [
      ...each('MaxPool AvgPool', () => [image], attrs),
      { op: 'MaxPoolGrad', inputs: [image, pooled, real(pooled.shape)], attrs },
      { op: 'MaxPoolGradGrad', inputs: [image, pooled, real(image.shape)], attrs },
      { op: 'AvgPoolGrad', inputs: [ints(image.shape), real(pooled.shape)], attrs },
    ]
  })
}

const SUBSCRIPTS = () => [ints([3, 0, 1]), ints([0, 0, 2]), ints([-2, 1, 1])]
const SUBSCRIPT_MASKS = { new_axis_mask: 2, shrink_axis_mask: 4 }

const EQUATIONS: [string, ...number[][]][] = [
  ['bij,bjk->bik', [2, 3, 2], [2, 2, 4]],
  ['...ij,...jk->...ik', [2, 1, 3, 2], [3, 2, 2]],
  ['iij,k->kk', [2, 2, 3], [2]],
  ['ii->', [3, 3]],
  ['ij,->ji', [2, 3], []],
]

// prettier-ignore
export const CASES: Case[] = [
  ...[[], [0, 2], [17]].flatMap((shape) => [
    ...each('Abs Neg Sign Square Exp Expm1 Sin Cos Atan Sinh Cosh Tanh Asinh Erf Erfc Floor Ceil Round', () => [real(shape)]),
    ...each('Sigmoid Softplus Softsign Relu LeakyRelu Elu Selu IsNan IsInf IsFinite', () => [real(shape)]),
    ...each('Identity Copy StopGradient ZerosLike OnesLike Shape', () => [real(shape)]),
    ...each('Sqrt Rsqrt Reciprocal Log Log1p', () => [positive(shape)]),
    ...each('Asin Acos Atanh Tan', () => [real(shape, -0.8, 0.8)]),
    ...each('Acosh Relu6', () => [real(shape, 1.2, 9)]),
    ...each('SqrtGrad RsqrtGrad ReciprocalGrad TanhGrad SigmoidGrad', () => [positive(shape), real(shape)]),
    ...each('ReluGrad Relu6Grad LeakyReluGrad EluGrad SeluGrad SoftplusGrad SoftsignGrad', () => [real(shape), real(shape)]),
    ...each('Cast', () => [real(shape)], { DstT: 'float64' }),
    ...each('CheckNumerics', () => [real(shape)], { message: 'x' }),
    ...each('AddN', () => [real(shape), real(shape), real(shape)]),
    ...each('ClipByValue', () => [real(shape), real([], -1, -0.5), real(shape, 0.5, 1)]),
    ...each('LogicalNot', () => [bools(shape)]),
  ]),
  ...[[[], []], [[2, 1, 3], [4, 1]], [[0, 3], [3]], [[], [9]]].flatMap(([left, right]) => [
    ...each('AddV2 Sub Mul Maximum Minimum SquaredDifference', () => [real(left), real(right)]),
    ...each('Equal NotEqual Less LessEqual Greater GreaterEqual', () => [real(left), real(right)]),
    ...each('RealDiv DivNoNan FloorDiv FloorMod Pow Atan2 Xlogy Xdivy', () => [positive(left), positive(right)]),
    ...each('LogicalAnd LogicalOr', () => [bools(left), bools(right)]),
    ...each('SelectV2', () => [bools(right), real(left), real([])]),
  ]),
  ...['NHWC', 'NCHW'].flatMap((data_format) => each('BiasAdd', () => [real([2, 3, 3]), real([3])], { data_format })),

  ...[[], [1], [0, -1], [0, 1, 2]].flatMap((axes) => [false, true].flatMap((keep_dims) => [
    ...each('Sum Mean Prod Max Min', () => [real([2, 3, 2]), ints(axes)], { keep_dims }),
    ...each('All Any', () => [bools([2, 3, 2]), ints(axes)], { keep_dims }),
  ])),
  ...each('Sum Prod', () => [real([2, 0]), ints([1])]),
  ...each('ArgMax ArgMin', () => [real([2, 3]), ints(1)]),
  ...flagPairs('exclusive', 'reverse').flatMap((attrs) => [
    ...each('Cumsum Cumprod', () => [real([2, 7]), ints(1)], attrs),
    ...each('Cumprod', () => [real([5, 2]).mul(tf.tensor([[1, 0], [0, 1], [1, 1], [1, 0], [1, 1]])), ints(0)], attrs),
  ]),
  ...[[5], [2, 2, 4]].flatMap((shape) => each('TopKV2', () => [real(shape), ints(2)])),
  ...each('UnsortedSegmentSum', () => [real([4, 2]), ints([2, -1, 0, 2]), ints(3)]),

  ...each('Fill', () => [ints([2, 3]), real([])]),
  ...each('Range', () => [ints(1), ints(8), ints(3)]),
  ...each('OneHot', () => [ints([0, 2, 5]), ints(3), real([]), real([])], { axis: 0 }),
  ...each('Reshape', () => [real([2, 3]), ints([-1, 2])]),
  ...each('Transpose', () => [real([2, 3, 4]), ints([1, 2, 0])]),
  ...each('ExpandDims', () => [real([2, 3]), ints(-1)]),
  ...each('Squeeze', () => [real([1, 3, 1])]),
  ...each('BroadcastTo', () => [real([3, 1]), ints([2, 3, 2])]),
  ...each('Tile', () => [real([2, 3]), ints([3, 2])]),
  ...each('ReverseV2', () => [real([2, 3]), ints([1])]),
  ...each('ConcatV2', () => [real([2, 1]), real([2, 0]), real([2, 3]), ints(-1)]),
  ...each('Split', () => [ints(1), real([2, 6])], { num_split: 3 }),
  ...each('SplitV', () => [real([2, 6]), ints([1, -1]), ints(1)], { num_split: 2 }),
  ...each('Pack', () => [real([2, 3]), real([2, 3])], { axis: 1 }),
  ...each('Unpack', () => [real([2, 3])], { num: 3, axis: -1 }),
  ...each('Slice', () => [real([3, 4]), ints([1, 1]), ints([-1, 2])]),
  ...each('StridedSlice', () => [real([4, 3, 2]), ...SUBSCRIPTS()], SUBSCRIPT_MASKS),
  ...each('StridedSliceGrad', () => [ints([4, 3, 2]), ...SUBSCRIPTS(), real([2, 1, 2])], SUBSCRIPT_MASKS),
  ...each('Pad', () => [real([2, 2]), ints([[1, 0], [2, 1]])]),
  ...each('PadV2', () => [real([2, 2]), ints([[1, 0], [2, 1]]), real([])]),
  ...each('MatrixBandPart', () => [real([2, 3, 4]), ints(1), ints(0)]),
  ...[0, 1].flatMap((batch_dims) => each('GatherV2', () => [real([2, 2, 3, 2]), ints([[2, 0], [1, 1]]), ints(2)], { batch_dims })),
  ...each('GatherV2', () => [real([3, 2]), ints([2, 0, 2]), ints(0)]),
  ...each('GatherNd', () => [real([3, 2, 2]), ints([[2, 1], [0, 0], [2, 1]])]),
  ...each('ScatterNd', () => [ints([[2], [0], [2]]), real([3, 2]), ints([4, 2])]),
  ...each('TensorScatterAdd TensorScatterUpdate', () => [real([4, 2]), ints([[2], [0]]), real([2, 2])]),

  ...flagPairs('transpose_a', 'transpose_b').flatMap((attrs) => each('MatMul', () => [real([3, 3]), real([3, 3])], attrs)),
  ...flagPairs('adj_x', 'adj_y').flatMap((attrs) => [[3, 3], [2, 3, 3]].flatMap((right) =>
    each('BatchMatMulV2', () => [real([2, 1, 3, 3]), real(right)], attrs))),
  ...EQUATIONS.flatMap(([equation, ...shapes]) => each('Einsum', () => shapes.map((shape) => real(shape)), { equation })),
  ...each('Cholesky MatrixDeterminant', () => [wellConditioned([2], 3)]),
  ...[false, true].flatMap((adjoint) => [
    ...each('MatrixInverse', () => [wellConditioned([2], 3)], { adjoint }),
    ...each('MatrixSolve', () => [wellConditioned([2], 3), real([2, 3, 2])], { adjoint }),
  ]),
  ...flagPairs('lower', 'adjoint').flatMap((attrs) => each('MatrixTriangularSolve', () => [wellConditioned([2, 1], 3), real([2, 3, 2])], attrs)),

  ...convolutions('Conv2D', [2, 3, 4, 3]),
  ...convolutions('Conv2D', [3, 2, 2, 6]),
  ...convolutions('DepthwiseConv2dNative', [2, 3, 4, 2]),
  ...pools(),
  ...each('Softmax LogSoftmax', () => [real([2, 3, 4])]),
  ...each('SoftmaxCrossEntropyWithLogits', () => [real([3, 4]), positive([3, 4])]),
  ...each('SparseSoftmaxCrossEntropyWithLogits', () => [real([3, 4]), ints([3, 0, 3])]),

  ...each('RandomUniform RandomStandardNormal TruncatedNormal', () => [ints([2, 3])], { dtype: 'float64' }),
  ...each('RandomUniformInt', () => [ints([2, 3]), ints(-1), ints(5)]),
  ...each('Multinomial', () => [real([2, 3]), ints(4)]),
]
