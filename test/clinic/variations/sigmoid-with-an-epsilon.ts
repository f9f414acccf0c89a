const w = tf.variable(tf.randomNormal([4, 1]))
const x = tf.randomNormal([12, 4])
const y = x.at(':, :1').greater(0).cast('float32')
const sgd = tf.train.sgd(0.1)
for (let step = 0; step < 4; step++) {
  sgd.minimize(() => {
    const p = x.matMul(w).sigmoid().add(1e-7)
    return tf.losses.sigmoidCrossEntropy(y, p) // fault: probabilities-as-logits
  })
}
