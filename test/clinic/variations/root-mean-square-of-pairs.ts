const w = tf.variable(tf.randomNormal([3, 1]))
const x = tf.randomNormal([12, 3])
const y = x.sum(1)
const sgd = tf.train.sgd(0.1)
for (let step = 0; step < 4; step++) sgd.minimize(() => x.matMul(w).sub(y).square().mean(1).sqrt().mean()) // fault: suspicious-broadcast
