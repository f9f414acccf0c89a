const w = tf.variable(tf.randomNormal([3, 1]))
const x = tf.randomNormal([6, 6, 3])
const y = x.sum(2)
const sgd = tf.train.sgd(0.1)
for (let step = 0; step < 4; step++) sgd.minimize(() => x.reshape([36, 3]).matMul(w).reshape([6, 6, 1]).sub(y).square().mean()) // fault: suspicious-broadcast
