const x = tf.linspace(-2, 2, 32).reshape([32, 1])
const centres = tf.variable(tf.zeros([8])) // fault: symmetric-units
const heights = tf.variable(tf.fill([8, 1], 0.1))
const adam = tf.train.adam(0.01)
for (let step = 0; step < 6; step++) adam.minimize(() => x.sub(centres).square().neg().exp().matMul(heights).sub(x.sin()).square().mean())
