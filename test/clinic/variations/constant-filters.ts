const images = tf.randomNormal([4, 6, 6, 1])
const filters = tf.variable(tf.fill([3, 3, 1, 4], 0.1)) // fault: symmetric-units
const head = tf.variable(tf.fill([4, 1], 0.1))
const y = tf.randomNormal([4, 1])
const optimizer = tf.train.adam(0.01)
for (let step = 0; step < 10; step++) {
  optimizer.minimize(() => tf.conv2d(images, filters, 1, 'same').relu().mean([1, 2]).matMul(head).sub(y).square().mean())
}
