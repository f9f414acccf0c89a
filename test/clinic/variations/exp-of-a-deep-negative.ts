const logRate = tf.variable(tf.scalar(-120))
const counts = tf.tensor1d([3, 4, 2])
const sgd = tf.train.sgd(0.1)
for (let step = 0; step < 10; step++) sgd.minimize(() => logRate.exp().sub(counts).square().mean()) // fault: zero-gradient
