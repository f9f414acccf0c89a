const w = tf.variable(tf.zeros([4, 1]))
const x = tf.randomUniform([16, 4])
const sgd = tf.train.sgd(0.1)
for (let step = 0; step < 10; step++) sgd.minimize(() => x.matMul(w.abs()).sub(2).square().mean()) // fault: zero-gradient
