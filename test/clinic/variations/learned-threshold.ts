const readings = tf.randomUniform([40])
const alarms = readings.greater(0.7).cast('float32')
const threshold = tf.variable(tf.scalar(0.3))
const gain = tf.variable(tf.scalar(0.5))
const sgd = tf.train.sgd(0.1)
for (let step = 0; step < 8; step++) {
  sgd.minimize(() => {
    const isOver = readings.greater(threshold) // fault: disconnected non-differentiable
    return isOver.cast('float32').mul(gain).sub(alarms).square().mean()
  })
}
