const x = tf.randomNormal([24, 5])
const w = tf.variable(tf.randomNormal([5, 1], 0, 0.1))
const [good, bad] = [x.add(1), x.sub(1)]
const adam = tf.train.adam(0.05)
for (let step = 0; step < 30; step++) {
  adam.minimize(() => bad.matMul(w).transpose().sub(good.matMul(w)).softplus().mean())
}
