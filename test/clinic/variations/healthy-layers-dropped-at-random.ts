const blocks = Array.from({ length: 4 }, () => tf.variable(tf.randomNormal([6, 6], 0, 0.2)))
const x = tf.randomNormal([16, 6])
const adam = tf.train.adam(0.01)
for (let step = 0; step < 24; step++) {
  adam.minimize(() => {
    const h = blocks.reduce((h, w) => h.add(h.matMul(w).tanh().mul(tf.randomUniform([]).greater(0.5).cast('float32'))), x)
    return h.sub(x.mul(2)).square().mean()
  })
}
