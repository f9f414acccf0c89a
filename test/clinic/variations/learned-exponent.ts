const dose = tf.tensor1d([0, 0.5, 1, 2, 4])
const scale = tf.variable(tf.scalar(1))
const sgd = tf.train.sgd(0.01)
for (let step = 0; step < 10; step++) {
  sgd.minimize(() => {
    const response = dose.mul(scale).pow(0.5) // fault: non-finite-backward
    return response.sub(dose).square().mean()
  })
}
