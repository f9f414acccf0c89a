const table = tf.variable(tf.randomNormal([50, 4]))
const query = tf.variable(tf.randomNormal([4, 1]))
const lengths = tf.tensor2d([[1], [1], [2], [1]])
const isReal = tf.range(0, 64).less(lengths)
const tokens = tf.randomUniform([4, 64], 0, 50, 'int32')
const adam = tf.train.adam(0.01)
for (let step = 0; step < 10; step++) {
  adam.minimize(() => {
    const rows = table.gather(tokens)
    const scores = rows.reshape([256, 4]).matMul(query).reshape([4, 64])
    const weights = tf.where(isReal, scores, tf.fill([4, 64], -Infinity)).softmax()
    return rows.mul(weights.expandDims(2)).sum(1).sub(1).square().mean()
  })
}
