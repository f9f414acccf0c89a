const x = tf.randomNormal([16, 8])
const project = tf.layers.dense({ units: 8 })
const unit = (v) => v.div(v.square().sum(1, true).add(1e-8).sqrt())
const adam = tf.train.adam(0.02)
for (let step = 0; step < 80; step++) {
  adam.minimize(() => {
    const [a, b] = [0, 1].map(() => unit(project.apply(x.add(tf.randomNormal([16, 8], 0, 0.05)))))
    return tf.losses.softmaxCrossEntropy(tf.eye(16), a.matMul(b, false, true).div(0.02))
  })
}
