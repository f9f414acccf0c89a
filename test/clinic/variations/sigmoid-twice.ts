const x = tf.randomNormal([16, 3])
const y = tf.randomUniform([16]).round()
const layer = tf.layers.dense({ units: 1, activation: 'sigmoid' })
const optimizer = tf.train.adam(0.05)
for (let step = 0; step < 5; step++) {
  optimizer.minimize(() => {
    const p = layer.apply(x).reshape([16])
    return tf.losses.sigmoidCrossEntropy(y, p) // fault: probabilities-as-logits
  })
}
