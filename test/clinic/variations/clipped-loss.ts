const w = tf.variable(tf.fill([3], 10))
const optimizer = tf.train.sgd(0.1)
for (let step = 0; step < 5; step++) {
  optimizer.minimize(() => w.square().sum().clipByValue(0, 100)) // fault: zero-gradient
}
