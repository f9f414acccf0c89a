const values = tf.variable(tf.zeros([6]))
const sgd = tf.train.sgd(0.4)
for (let step = 0; step < 200; step++) {
  const state = 5 - (step % 6)
  sgd.minimize(() => {
    const target = state === 5 ? tf.scalar(step > 30 ? 50 : 0.1) : tf.stopGradient(values.at(`${state + 1}`)).mul(0.9)
    return values.at(`${state}`).sub(target).square()
  })
}
