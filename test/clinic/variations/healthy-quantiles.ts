const data = tf.randomNormal([50, 1])
const levels = tf.tensor1d([0.1, 0.5, 0.9])
const quantiles = tf.variable(tf.zeros([3]))
const sgd = tf.train.sgd(0.5)
for (let step = 0; step < 20; step++) {
  sgd.minimize(() => {
    const gaps = data.sub(quantiles)
    return tf.maximum(gaps.mul(levels), gaps.mul(levels.sub(1))).mean()
  })
}
