// The encoder runs once, before the loop.
const x = tf.randomNormal([8, 4])
const encoder = tf.variable(tf.randomNormal([4, 6]))
const head = tf.variable(tf.randomNormal([6, 1]))
const codes = x.matMul(encoder) // fault: disconnected outside-tape
const features = codes.tanh()
const optimizer = tf.train.adam(0.01)
for (let step = 0; step < 30; step++) optimizer.minimize(() => features.matMul(head).square().mean(), false, [encoder, head])
