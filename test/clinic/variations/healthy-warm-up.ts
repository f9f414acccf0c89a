const [a, b] = [tf.variable(tf.randomNormal([3])), tf.variable(tf.randomNormal([3]))]
const optimizer = tf.train.sgd(0.05)
for (let step = 0; step < 30; step++) optimizer.minimize(() => a.square().sum().add(b.square().sum().mul(step < 27 ? 0 : 1)))
for (let step = 0; step < 30; step++) optimizer.minimize(() => a.square().sum().add(b.square().sum().mul(Math.max(0, 1 - step / 10))))
