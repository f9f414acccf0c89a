const force = tf.randomUniform([32], 0, 1e-6)
const compliance = tf.variable(tf.scalar(0))
const adam = tf.train.adam(1e-4, 0.9, 0.999, 1e-30)
for (let step = 0; step < 60; step++) adam.minimize(() => force.mul(compliance).sub(force.mul(2e-3)).square().mean())
