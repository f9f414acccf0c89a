const x = tf.randomNormal([32, 24])
const kernels = Array.from({ length: 20 }, () => tf.variable(tf.randomNormal([24, 24], 0, Math.sqrt(2 / 24))))
const head = tf.variable(tf.randomNormal([24, 1], 0, 1e-4))
const optimizer = tf.train.adam(0.002)
for (let step = 0; step < 12; step++) {
  optimizer.minimize(() => kernels.reduce((h, kernel) => h.matMul(kernel).relu(), x).matMul(head).sub(x.mean(1, true)).square().mean())
}
