const table = tf.randomNormal([6, 1]).mul(tf.randomNormal([1, 6]))
const [u, v] = [tf.variable(tf.randomNormal([6, 1])), tf.variable(tf.randomNormal([6]))]
const adam = tf.train.adam(0.1)
for (let step = 0; step < 200; step++) adam.minimize(() => u.softplus().mul(v.tanh()).sub(table).square().mean())
