const x = tf.randomNormal([48, 6])
const labels = tf.oneHot(x.at(':, :3').argMax(1), 3)
const hidden = tf.layers.dense({ units: 12, activation: 'elu' })
const drop = tf.layers.dropout({ rate: 0.1 })
const head = tf.layers.dense({ units: 3, activation: 'softmax' })
const adam = tf.train.adam(0.02)
for (let step = 0; step < 12; step++) {
  adam.minimize(() => {
    const scores = head.apply(drop.apply(hidden.apply(x), { training: true }))
    return tf.losses.softmaxCrossEntropy(labels, scores) // fault: probabilities-as-logits
  })
}
