const w = tf.variable(tf.randomNormal([5, 1]))
const adam = tf.train.adam(0.02)
for (let step = 0; step < 120; step++) {
  const x = tf.randomNormal([8, 5])
  const valid = step === 90 ? tf.zeros([8, 1]) : tf.ones([8, 1])
  adam.minimize(() => {
    const errors = x.matMul(w).sub(x.sum(1, true)).square().mul(valid)
    return errors.sum().div(valid.sum()) // fault: non-finite-forward
  })
}
