const x = tf.randomNormal([16, 5, 6])
const [gate, score, head] = [6, 1, 2].map((units) => tf.layers.dense({ units }))
const labels = x.mean([1, 2]).greater(0).cast('int32')
const adam = tf.train.adam(0.05)
for (let step = 0; step < 150; step++) {
  adam.minimize(() => {
    const gated = x.mul(gate.apply(x).sigmoid())
    const weights = score.apply(gated).squeeze([2]).softmax().expandDims(2)
    return tf.losses.sparseSoftmaxCrossEntropy(labels, head.apply(gated.mul(weights).sum(1)))
  })
}
