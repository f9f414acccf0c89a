const x = tf.linspace(100, 120, 21)
const y = x.sub(110).square().div(-8).exp()
const centre = tf.variable(tf.scalar(0))
const adam = tf.train.adam(0.1)
for (let step = 0; step < 10; step++) adam.minimize(() => x.sub(centre).square().div(-8).exp().sub(y).square().mean()) // fault: zero-gradient
