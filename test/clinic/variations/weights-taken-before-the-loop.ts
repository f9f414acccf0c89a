const raw = tf.variable(tf.zeros([3]))
const bias = tf.variable(tf.scalar(0))
const shares = raw.softmax() // fault: disconnected outside-tape
const returns = tf.randomNormal([20, 3])
const sgd = tf.train.sgd(0.1)
for (let step = 0; step < 8; step++) {
  sgd.minimize(() => returns.mul(shares).sum(1).add(bias).square().mean(), false, [raw, bias])
}
