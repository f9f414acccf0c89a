const x = tf.randomUniform([32, 10]).greater(0.5).cast('float32')
const [encode, toMean, toLogVariance] = [16, 3, 3].map((units) => tf.layers.dense({ units }))
const decode = tf.layers.dense({ units: 10 })
const adam = tf.train.adam(0.01)
for (let step = 0; step < 60; step++) {
  adam.minimize(() => {
    const h = encode.apply(x).relu()
    const [mean, logVariance] = [toMean.apply(h), toLogVariance.apply(h)]
    const z = mean.add(logVariance.mul(0.5).exp().mul(tf.randomNormal([32, 3])))
    const divergence = mean.square().add(logVariance.exp()).sub(logVariance).sub(1).mean()
    return tf.losses.sigmoidCrossEntropy(x, decode.apply(z)).add(divergence.mul(Math.min(1, step / 30)))
  })
}
