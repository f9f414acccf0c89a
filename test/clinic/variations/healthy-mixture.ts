const data = tf.concat([tf.randomNormal([40], -2, 0.3), tf.randomNormal([40], 3, 0.3)]).reshape([80, 1])
const means = tf.variable(tf.tensor1d([-1, 0.5, 1]))
const logSpreads = tf.variable(tf.zeros([3]))
const shares = tf.variable(tf.zeros([3]))
const adam = tf.train.adam(0.1)
for (let step = 0; step < 150; step++) {
  adam.minimize(() => {
    const each = data.sub(means).div(logSpreads.exp()).square().mul(-0.5).sub(logSpreads)
    return each.add(shares.logSoftmax()).logSumExp(1).mean().neg()
  })
}
