const filters = Array.from({ length: 9 }, () => tf.variable(tf.randomNormal([3, 3, 4, 4], 0, 0.1)))
const images = tf.randomNormal([4, 6, 6, 4])
const target = tf.randomUniform([4, 6, 6, 4])
const sgd = tf.train.sgd(0.1)
for (let step = 0; step < 6; step++) {
  sgd.minimize(() => {
    let h = images
    for (const filter of filters) h = tf.conv2d(h, filter, 1, 'same').sigmoid() // fault: vanishing
    return h.sub(target).square().mean()
  })
}
