// The sweep's cases, as data that both sides can read. An operand is a shape, or one of the kinds below.
const indices = (shape, below) => ({ kind: 'indices', shape, below })
const mask = (shape) => ({ kind: 'mask', shape })
const definite = (shape) => ({ kind: 'definite', shape })
const ones = (shape) => ({ kind: 'aboveOne', shape })

/** Reads shapes written as `3x4 5`, where a dot is a scalar's. */
const shapes = (text) => text.split(' ').map((shape) => (shape === '.' ? [] : shape.split('x').map(Number)))

const cases = []
function add(ops, operands, args = [], dtypes = ['float32', 'float64']) {
  const listed = typeof operands === 'string' ? shapes(operands) : operands
  for (const op of ops.split(' ')) for (const dtype of dtypes) cases.push({ op, operands: listed, args, dtype })
}

for (const shape of ['7', '257x255']) {
  add('abs neg sign square sqrt rsqrt reciprocal floor round isNaN relu relu6 leakyRelu elu selu softsign', shape)
  add('exp expm1 log log1p sin cos tan asin acos atan sinh cosh tanh asinh atanh erf sigmoid softplus gelu', shape)
  add('acosh', shapes(shape).map(ones))
}
for (const pair of ['7 7', '257x255 257x255', '257x255 .', '257x255 255', '257x255 257x1', '257x1 255']) {
  add('add div maximum less pow', pair)
}
for (const pair of ['20001x3 3', '20001x3 20001x1', '33x1x65x1 17x1x2', '64x33x31 64x1x31']) add('add less', pair)
add('mod atan2 squaredDifference equal', '257x255 257x255')
for (const exponent of [2, 3, 0.5, -1, 1.7]) add('pow', '257x255', [exponent])
add('add mul maximum less floorDiv', [indices([257, 255], 99), ones([257, 255])], [], ['int32', 'int64'])
add('where', [mask([257, 255]), [257, 255], [257, 255]])
add('where', [mask([255]), [257, 255], []])
add('clipByValue', '257x255', [0.3, 0.6])
for (const dtype of ['float16', 'bfloat16', 'int32', 'bool']) add('cast', '257x255', [dtype])
add('add tanh', '257x255 257x255', [], ['float16', 'bfloat16'])

for (const [shape, axes] of [
  ['3x5', [0, 1]],
  ['257x255', [0, 1]],
  ['30001x3', [0, 1]],
  ['3x30001', [0, 1]],
  ['33x65x31', [1]],
]) {
  for (const axis of axes) add('sum max argMax cumsum softmax logSumExp', shape, [axis])
}
add('mean prod min', '257x255', [1])
add('sum mean', '16x28x28x5', [[0, 1, 2]])
add('sum', '33x65x31', [[0, 2]])
for (const axis of [0, 1]) add('sum max', [indices([257, 255], 99)], [axis], ['int32'])
add('any', [mask([257, 255])], [1], ['float32'])
for (const [shape, k] of [
  ['257x255', 5],
  ['30001', 30001],
  ['10001x10', 1],
]) {
  add('topk', shape, [k])
}
for (const classes of [2, 10, 1001]) add('crossEntropy', [indices([257], classes), [257, classes]])

for (const [shape, order] of [
  ['3x5', [1, 0]],
  ['257x255', [1, 0]],
  ['30001x3', [1, 0]],
  ['3x30001', [1, 0]],
  ['8x65x4x33', [0, 2, 1, 3]],
  ['16x33x33x3', [0, 3, 1, 2]],
]) {
  add('transpose', shape, [order])
}
for (const axis of [0, 1]) {
  add('concat stack', '257x255 257x255', [axis])
  add('concat stack', '30001x2 30001x2', [axis])
  add('reverse', '257x255', [axis])
  add('gather', [[257, 255], indices([301], 255)], [axis])
}
add('gather', [[30001], indices([30001], 30001)], [0])
add('slice', '257x255', [[1, 1], [250, 251]]) // prettier-ignore
add('pad', '16x28x28x3', [[[0, 0], [2, 2], [2, 2], [0, 0]]]) // prettier-ignore
add('tile', '257x3', [[2, 50]])
add('unsortedSegmentSum', [[1001, 65], indices([1001], 99)], [99])
add('oneHot', [indices([1001], 65)], [65], ['float32'])
add('randomNormal randomUniform', [], [[257, 255]])

for (const [m, k, n] of shapes(
  '3x5x7 33x65x31 257x255x253 1x1001x513 1001x513x1 1001x1x513 2x30001x3 30001x3x5 4x512x512',
)) {
  for (const [flipsA, flipsB] of [
    [false, false],
    [true, false],
    [false, true],
  ]) {
    add('matMul', [flipsA ? [k, m] : [m, k], flipsB ? [n, k] : [k, n]], [flipsA, flipsB])
  }
}
for (const pair of ['1001x3x3 1001x3x3', '32x65x17 32x17x65', '32x65x17 17x65', '257x1x64 257x64x1']) {
  add('matMul', pair, [false, false])
}
add('einsum', '8x33x4x17 8x35x4x17', ['bqhd,bkhd->bhqk'])
add('einsum', '257x255 257x255', ['ij,ij->i'])
for (const shape of shapes('5x5 257x257 301x7x7')) {
  add('cholesky inv det', [definite(shape)])
  add('solve', [definite(shape), [...shape.slice(0, -1), 3]])
}

for (const [pair, stride] of [
  ['1x5x5x2 3x3x2x3', 1],
  ['32x29x29x1 3x3x1x16', 1],
  ['16x33x33x3 5x5x3x7', 2],
  ['8x15x15x64 3x3x64x64', 1],
  ['8x15x15x65 1x1x65x33', 1],
  ['8x33x33x16 3x3x16x1', 1],
]) {
  add('conv2d conv2dGradients', pair, [stride])
}
for (const pair of ['8x33x33x32 3x3x32x1', '1x113x113x32 3x3x32x1', '8x33x33x3 5x5x3x2']) add('depthwiseConv2d', pair)
for (const shape of ['32x28x28x16', '32x29x29x1', '8x33x33x3']) {
  for (const size of [2, 3]) add('maxPool avgPool maxPoolGradient', shape, [size])
}

export const CASES = cases

export function titleOf({ op, operands, args, dtype }) {
  const listed = [...operands.map((operand) => operand.shape ?? operand), ...args].map((it) => JSON.stringify(it))
  return `${op}(${listed.join(', ')}) ${dtype}`
}
