const x = tf.randomNormal([16, 5])
const w1 = tf.variable(tf.randomNormal([5, 1]).tile([1, 40])) // fault: symmetric-units
const w2 = tf.variable(tf.fill([40, 1], 0.05))
const adam = tf.train.adam(0.01)
for (let step = 0; step < 6; step++) adam.minimize(() => x.matMul(w1).elu().matMul(w2).sub(x.max(1, true)).square().mean())
