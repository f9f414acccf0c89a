const w = tf.variable(tf.zeros([3, 2]))
const states = tf.randomNormal([32, 3])
const taken = tf.oneHot(states.at(':, 0').greater(0).cast('int32'), 2)
const advantage = tf.randomUniform([32], 0.5, 1)
const logOf = () => states.matMul(w).logSoftmax().mul(taken).sum(1)
const old = logOf()
const adam = tf.train.adam(0.1)
for (let step = 0; step < 60; step++) {
  adam.minimize(() => {
    const ratio = logOf().sub(old).exp()
    return tf.minimum(ratio.mul(advantage), ratio.clipByValue(0.8, 1.2).mul(advantage)).mean().neg()
  })
}
