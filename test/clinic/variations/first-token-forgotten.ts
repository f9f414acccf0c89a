const embed = tf.variable(tf.randomNormal([2, 8]))
const recurrent = tf.variable(tf.randomNormal([8, 8], 0, 0.15))
const out = tf.variable(tf.randomNormal([8, 2]))
const first = tf.tensor1d([0, 1, 1, 0], 'int32')
const adam = tf.train.adam(1e-3)
for (let step = 0; step < 4; step++) {
  adam.minimize(() => {
    let h = embed.gather(first)
    for (let time = 0; time < 30; time++) h = h.matMul(recurrent).tanh() // fault: vanishing
    return tf.losses.sparseSoftmaxCrossEntropy(first, h.matMul(out))
  })
}
