const x = tf.randomNormal([32, 4])
const y = x.sum(1, true)
const w = tf.variable(tf.zeros([4, 1]))
const optimizer = tf.train.momentum(0.05, 1.1) // fault: exploding
for (let step = 0; step < 150; step++) optimizer.minimize(() => x.matMul(w).sub(y).square().mean())
