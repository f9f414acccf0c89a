const x = tf.randomNormal([8, 6, 6, 4])
const labels = tf.oneHot(tf.randomUniform([8], 0, 3, 'int32'), 3)
const blocks = Array.from({ length: 10 }, () => [
  tf.layers.conv2d({ filters: 4, kernelSize: 3, padding: 'same' }),
  tf.layers.batchNormalization(),
])
const head = tf.layers.dense({ units: 3 })
const sgd = tf.train.momentum(0.02, 0.9)
for (let step = 0; step < 8; step++) {
  sgd.minimize(() => {
    const h = blocks.reduce((h, [conv, norm]) => h.add(norm.apply(conv.apply(h), { training: true })).relu(), x)
    return tf.losses.softmaxCrossEntropy(labels, head.apply(h.mean([1, 2])))
  })
}
