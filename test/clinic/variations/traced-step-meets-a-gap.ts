const w = tf.variable(tf.ones([3]))
const adam = tf.train.adam(0.01)
const train = tf.trace((x) => adam.minimize(() => {
  const level = x.log() // fault: non-finite-forward
  return level.mul(w).square().mean()
}, true))
for (let step = 0; step < 60; step++) train(tf.tensor1d([2, 3, step === 45 ? -1 : 4]))
