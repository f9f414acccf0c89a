// The function given to minimize returns a loss that exists already.
const w = tf.variable(tf.randomNormal([3]))
const loss = w.square().sum() // fault: disconnected outside-tape
try {
  tf.train.sgd(0.1).minimize(() => loss)
} catch {}
