const x = tf.randomNormal([24, 3])
const y = x.sum(1)
const head = tf.layers.dense({ units: 1 })
const adam = tf.train.adam(0.05)
for (let step = 0; step < 10; step++) {
  adam.minimize(() => {
    const gap = head.apply(x).sub(y).abs() // fault: suspicious-broadcast
    return tf.where(gap.less(1), gap.square().mul(0.5), gap.sub(0.5)).mean()
  })
}
