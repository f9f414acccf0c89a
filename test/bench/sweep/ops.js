// Tapescope's side of a case of the sweep. ops.py has PyTorch's, on the same numbers.

function operandFor(tf, operand, seed, dtype) {
  const { kind, shape, below } = Array.isArray(operand) ? { shape: operand } : operand
  const length = shape.reduce((a, b) => a * b, 1)
  const values = Float64Array.from({ length }, (_, i) => 0.5 + 0.4 * Math.sin((1.7 + seed) * (i + 1) ** 2))
  const x = tf.tensor(values, shape, 'float64')
  const isInteger = dtype.startsWith('int')
  if (kind === 'indices') return x.mul(below).cast(isInteger ? dtype : 'int32')
  if (kind === 'mask') return x.less(0.5)
  if (kind === 'aboveOne') return x.add(1).cast(dtype)
  if (kind !== 'definite') return x.cast(dtype)
  const side = shape.at(-1)
  return x.matMul(x, false, true).div(side).add(tf.eye(side)).cast(dtype)
}

const gradientsOf = (tf, f, inputs) => tf.grads((...xs) => f(...xs).sum())(inputs)[0]

/** The ops that are not simply the function of that name. */
const special = (tf, dtype) => ({
  tanh: (x) => tf.tanh(x),
  concat: (a, b, axis) => tf.concat([a, b], axis),
  stack: (a, b, axis) => tf.stack([a, b], axis),
  topk: (x, k) => tf.topk(x, k).values,
  gather: (x, positions, axis) => tf.gather(x, positions, axis),
  crossEntropy: (labels, logits) => tf.losses.sparseSoftmaxCrossEntropy(labels, logits),
  randomNormal: (shape) => tf.randomNormal(shape, 0, 1, dtype),
  randomUniform: (shape) => tf.randomUniform(shape, 0, 1, dtype),
  einsum: (a, b, equation) => tf.einsum(equation, a, b),
  cholesky: tf.linalg.cholesky,
  inv: tf.linalg.inv,
  det: tf.linalg.det,
  solve: tf.linalg.solve,
  conv2d: (x, filter, stride) => tf.conv2d(x, filter, stride, 'same'),
  conv2dGradients: (x, filter, stride) => gradientsOf(tf, (a, b) => tf.conv2d(a, b, stride, 'same'), [x, filter]),
  depthwiseConv2d: (x, filter) => tf.depthwiseConv2d(x, filter, 1, 'same'),
  maxPool: (x, size) => tf.maxPool(x, size, 2, 'valid'),
  avgPool: (x, size) => tf.avgPool(x, size, 2, 'valid'),
  maxPoolGradient: (x, size) => gradientsOf(tf, (a) => tf.maxPool(a, size, 2, 'valid'), [x]),
})

/** A function that runs the case once and returns its result. */
export function prepareCase(tf, { op, operands, args, dtype }) {
  const all = [...operands.map((operand, seed) => operandFor(tf, operand, seed, dtype)), ...args]
  const run = special(tf, dtype)[op] ?? tf[op]
  return () => run(...all)
}
