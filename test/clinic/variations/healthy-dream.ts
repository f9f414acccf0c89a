const w = tf.randomNormal([8, 8])
const image = tf.variable(tf.randomNormal([1, 8], 0, 0.01))
const sgd = tf.train.sgd(0.05)
for (let step = 0; step < 30; step++) sgd.minimize(() => image.matMul(w).relu().square().mean().neg())
