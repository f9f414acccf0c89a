const x = tf.randomNormal([10, 2])
const y = x.sum(1, true).add(tf.randomNormal([10], 0, 0.1)) // fault: suspicious-broadcast
const w = tf.variable(tf.zeros([2, 1]))
const sgd = tf.train.sgd(0.1)
for (let step = 0; step < 4; step++) sgd.minimize(() => x.matMul(w).sub(y).square().mean())
