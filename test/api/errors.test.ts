import { describe, expect, test } from 'vitest'
import * as typed from '../../kernel/api/index.ts'

// Most of these calls do not compile, which does not stop anyone in a cell.
const tf: any = typed
const [vector, matrix, image] = [tf.ones([3]), tf.ones([2, 3]), tf.ones([1, 4, 4, 2])]
const sgd = tf.train.sgd(1)
const w = tf.variable(vector, true, 'w')
const cyclic: unknown[] = []
cyclic.push(cyclic)

function readTransferred() {
  const values = new Float32Array(1)
  const wrapped = tf.wrap(values)
  structuredClone(values, { transfer: [values.buffer] })
  return wrapped.item()
}

const REFUSALS: [call: () => unknown, message: string | RegExp][] = [
  [() => new tf.Tensor([1], 'float32'), 'tf.tensor(values)'],
  [() => readTransferred(), 'was transferred'],
  [() => tf.layers.dense({ units: 1 }).computeOutputShape(matrix), 'needs the shape of a batch'],
  [() => tf.sequential().summary(null, null, 'log'), 'printFn must be a function'],
  [() => tf.layers.dense({ units: 1 }).computeOutputShape([]), 'needs the shape of a batch'],
  [() => tf.buffer([2]).locToIndex(), 'has no element at undefined'],
  [() => tf.buffer([2]).indexToLoc(2), 'has no position 2'],
  [() => new tf.Variable(vector), 'tf.variable(initial)'],
  [() => tf.scalar(2n ** 60n + 1n).item(), 'cannot hold 1152921504606846977 exactly'],
  [() => new tf.GradientTape({ persistent: 'false' }), 'persistent must be true or false'],
  [() => new tf.GradientTape({ name: 5 }), 'name must be a string'],
  [() => new tf.ForwardAccumulator(vector, vector, { batched: 0 }), 'batched must be true or false'],
  [() => new tf.GradientTape(new Map([['persistent', true]])), 'but got a Map'],
  [() => tf.execute('Squeeze', [matrix], [0]), 'the attrs of Squeeze as an object'],
  [() => tf.meshgrid(vector, vector, null), 'tf.meshgrid takes the options { indexing }'],
  [() => tf.linalg.bandPart(matrix, 1n, 0), 'numLower must be an integer'],
  [() => tf.util.assert(false), 'An assertion failed'],
  [() => tf.util.clamp(0, '1', 2), 'must be a number'],
  [() => tf.util.sizeFromShape(), 'must be an array of integers'],
  [() => tf.util.swap(vector, 0, 1), 'must be an array'],
  [() => tf.metrics.sparseCategoricalAccuracy('a', matrix), 'must be a tensor'],
  [() => tf.tensor([[1, 2], [3]]), 'tf.tensor: the arrays are ragged: values[1] has 1 element, but values[0] has 2'],
  [() => tf.tensor([1, [2]]), 'values[1] has 1 element, but values[0] is a single value'],
  [() => tf.tensor([[1], 2]), 'values[1] is 2, but values[0] has 1'],
  [() => tf.tensor([[1, '2']]), /values\[0\]\[1\] is "2".*Number\(\)/],
  [() => tf.tensor([1, null]), 'values[1] is null'],
  [() => tf.tensor(Array(2)), 'values[0] is undefined'],
  [() => tf.tensor([vector, vector]), 'tf.stack'],
  [() => tf.tensor(Promise.resolve([1])), 'await'],
  [() => tf.tensor(cyclic), 'nested more than 32 deep'],
  [() => tf.tensor([1, 2, 3], [2, 2]), 'shape [2,2] takes 4 values, but got 3'],
  [
    () =>
      tf.tensor(
        [
          [1, 2, 3],
          [4, 5, 6],
        ],
        [3, 2],
      ),
    'nested as [2,3], but the shape is [3,2]',
  ],
  [() => tf.tensor([1], 'int32'), "tf.tensor(values, undefined, 'int32')"],
  [() => tf.tensor([1], [1], 'complex64'), /dtype must be one of float32.*"complex64"/],
  [() => tf.tensor([NaN], [1], 'int32'), 'int32 cannot hold NaN'],
  [() => tf.tensor([256], [1], 'uint8'), 'uint8 cannot hold 256'],
  [() => tf.tensor2d([1, 2]), 'pass flat values and a shape of 2 sizes'],
  [() => tf.tensor1d([[1]]), 'a flat array'],
  [() => tf.scalar([1]), 'one number'],
  [() => tf.zeros(3), 'an array of sizes, such as [2, 3], but is 3'],
  [() => tf.ones([2, -1]), 'but is [2,-1]'],
  [() => tf.fill([2], 'a'), 'no string tensors'],
  [() => tf.range(5), 'tf.range(0, 5)'],
  [() => tf.range(0, 5, 0), 'step cannot be 0'],
  [() => tf.wrap([1, 2]), 'Float32Array'],
  [() => tf.wrap(new Float32Array(3), [2]), 'takes 2 values, but got 3'],
  [() => tf.buffer([2]).set(1, 2), 'shape [2] has no element at [2]'],
  [() => tf.randomUniformInt([2], 3, 3), 'no integer from 3'],

  [() => vector * 2, 't.mul(2)'],
  [() => vector.add(), 'tf.add: each operand must be a tensor, a number or an array, but is undefined'],
  [() => vector.add(tf.ones([2])), /AddV2\(float32\[3\], float32\[2\]\)/],
  [() => vector.toInt().add(2n ** 40n), 'int32 cannot hold 1099511627776n'],
  [() => tf.where(vector, 1, 0), /tf.where: expected a bool tensor, but got float32\[3\].*comparison/],
  [() => vector.clipByValue(1, 0), 'min (1) is above max (0)'],
  [() => matrix.sum(2), 'tf.sum: there is no axis 2 for float32[2,3]. Use -2 to 1'],
  [() => matrix.mean([0, -2]), 'names an axis of float32[2,3] twice'],
  [() => matrix.max(true), 'an axis must be an integer, but is true'],
  [() => matrix.norm(2, [0, 1]), "over two axes, ord must be 'fro'"],
  [() => matrix.matMul(vector), /float32\[2,3\] and float32\[3\].*tf.dot/],
  [() => matrix.matMul(matrix), /MatMul\(float32\[2,3\], float32\[2,3\]\)/],
  [() => vector.dot(matrix), 'the last axis of float32[3]'],
  [() => tf.einsum('ij,jk->ik', matrix, matrix), '"j" has size 3 and also 2'],
  [() => tf.einsum('i->i', matrix), 'a letter for each axis of float32[2,3]'],
  [() => tf.einsum('i,i->', vector), '2 terms, but 1 operands'],
  [() => matrix.reshape(3, 2), 'the shape must be an array of integers, but is 3'],
  [() => tf.concat(vector, vector), 'as in [a, b]'],
  [() => tf.concat([1, 2]), 'tf.stack'],
  [() => matrix.pad([1, 1]), 'one [before, after] pair'],
  [() => vector.mirrorPad([[3, 0]], 'reflect'), 'at most 2 a side'],
  [() => vector.gather(vector), "must be integers, but are float32[3]. Convert them with cast('int32')"],
  [() => vector.gather([0.5]), 'an integer, but is 0.5'],
  [() => tf.oneHot([1]), 'the number of classes'],
  [() => tf.ensureShape(matrix, [null, 2]), 'expected shape [null,2], but got float32[2,3]'],
  [() => tf.slice2d(vector, [0, 0], [1, 1]), 'tf.slice2d: x must have rank 2'],
  [() => matrix.at(':, 3'), 'index 3 is out of range for axis 1, which has size 3'],
  [() => matrix.at('0, 0, 0'), '3 axes are indexed, but there are 2'],
  [() => matrix.at('i:j'), /"i:j" is not an integer.*template/],
  [() => matrix.at('::0'), 'a step cannot be 0'],
  [() => matrix.at([0, 1]), 'Use gather'],

  [() => tf.conv2d(matrix, image, 1, 'same'), '[batch, height, width, channels]'],
  [
    () => image.conv2d(tf.ones([2, 2, 3, 1]), 1, 'same'),
    'x has 2 channels, but the filter, float32[2,2,3,1], expects 3',
  ],
  [() => image.conv2d(tf.ones([2, 2, 2, 1]), 1, 'SAME'), 'pad must be "valid", "same"'],
  [() => image.maxPool(5, 1, 'valid'), 'a 5×5 window does not fit in a 4×4 input'],
  [() => image.avgPool(2, 0, 'valid'), 'strides must be a positive integer'],
  [() => image.batchNorm(vector, vector), 'variance has shape [3], which does not broadcast'],
  [() => tf.dropout(vector, 1), 'rate must be at least 0 and below 1'],
  [() => tf.checkNumerics([1, NaN], 'the logits'), 'the logits'],

  [() => tf.losses.meanSquaredError(vector, tf.ones([3, 1])), /float32\[3\] and float32\[3,1\]. Reshape one/],
  [() => tf.losses.meanSquaredError(vector, vector, tf.ones([3, 1])), 'must broadcast to the losses'],
  [() => tf.losses.meanSquaredError(vector, vector, null, 'sum'), 'tf.Reduction'],
  [() => tf.losses.softmaxCrossEntropy([0, 1], matrix), 'use tf.losses.sparseSoftmaxCrossEntropy'],
  [() => tf.losses.sparseSoftmaxCrossEntropy(matrix.toInt(), matrix), 'use tf.losses.softmaxCrossEntropy'],
  [() => tf.clipByGlobalNorm(vector, 1), 'an array or an object of tensors'],
  [() => tf.variable(vector, 'w'), "tf.variable(initial, true, 'w')"],
  [() => w.assignAdd(matrix), 'float32[2,3] does not fit the variable "w", which is float32[3]'],
  [() => tf.variable(1n).assignSub(0.5), "Use cast('int64')"],
  [() => tf.train.sgd(), 'learningRate must be a finite number'],
  [() => tf.train.momentum(0.1), 'momentum must be a finite number'],
  [() => tf.train.adam(0.1, 1), 'beta1 must be below 1'],
  [() => tf.train.adamw(0.1), '{ learningRate, weightDecay }'],
  [() => tf.train.adamw({ lr: 0.1 }), /one of learningRate.*"lr"/],
  [() => sgd.minimize(w.sum()), 'takes a function that computes the loss'],
  [() => sgd.minimize(() => w.square()), 'the loss must be a scalar, but is float32[3]'],
  [() => sgd.minimize(() => w.sum().item()), 'must be a tensor, but is 3'],
  [() => sgd.minimize(async () => w.sum()), 'promise'],
  [() => sgd.minimize(() => w.sum(), [w]), 'takes the variables third'],
  [() => sgd.minimize(() => w.sum(), true, [vector]), 'varList[0] is a Tensor, not a variable'],
  [() => sgd.applyGradients([[w, vector]]), 'The gradient comes first'],
  [() => sgd.applyGradients([vector]), '[gradient, variable] pairs'],
  [() => tf.util.shuffle(vector), 'gather shuffled indices'],
  [() => tf.util.shuffleCombo([1], [1, 2]), 'have 1 and 2'],
  [() => tf.util.assert(false, () => 'lazily worded'), 'lazily worded'],
]

describe('bad input is refused with its cause', () => {
  test.for(REFUSALS.map(([call, message]) => ({ call, message })))('$message', ({ call, message }) => {
    expect(call).toThrow(message)
    expect(call).toThrow(expect.objectContaining({ name: 'TapescopeError', code: 'INVALID_ARGUMENT' }))
  })

  test('an unknown variable name is NOT_FOUND', () => {
    expect(() => sgd.applyGradients({ nobody: vector })).toThrow(expect.objectContaining({ code: 'NOT_FOUND' }))
  })
})

describe('an impossible size fails before anything is built', () => {
  const huge = [1e6, 1e6]
  const calls = [
    () => tf.zeros(huge),
    () => tf.randomNormal(huge),
    () => tf.rand(huge, Math.random),
    () => tf.buffer(huge),
    () => tf.range(0, 1e12),
    () => tf.linspace(0, 1, 1e12),
    () => tf.eye(1e6),
    () => tf.oneHot([1], 2 ** 31 - 1, 1, 0, 'float64'),
    () => tf.tensor(Array(1e5).fill(Array(1e5).fill(0))),
    () => matrix.tile(huge),
    () => tf.util.createShuffledIndices(1e12),
  ]
  test.for(calls.map((call, index) => ({ call, index })))('case $index', ({ call }) => {
    expect(call).toThrow(expect.objectContaining({ code: 'RESOURCE_EXHAUSTED' }))
  })
})
