const w = tf.variable(tf.scalar(0.5))
const sgd = tf.train.sgd(1e-3)
for (let step = 0; step < 1200; step++) {
  const x = tf.scalar(step === 1100 ? 0 : 1)
  sgd.minimize(() => w.mul(x).square().pow(0.25)) // fault: non-finite-backward
}
