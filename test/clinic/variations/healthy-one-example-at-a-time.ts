// The first loss happens to be tiny, and later ones vary widely.
const w = tf.variable(tf.zeros([2]))
const optimizer = tf.train.sgd(0.02)
for (let step = 0; step < 150; step++) {
  const [x, y] = [tf.randomNormal([2]), step === 0 ? tf.scalar(0.001) : tf.randomNormal([])]
  optimizer.minimize(() => x.mul(w).sum().sub(y).square())
}
