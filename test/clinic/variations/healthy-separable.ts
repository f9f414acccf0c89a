// Training goes on long after the sigmoids have saturated on the right side.
const x = tf.tensor2d([[0, 0], [0, 1], [1, 0], [1, 1]])
const y = tf.tensor2d([[0], [1], [1], [0]])
const [w1, b1, w2] = [[2, 8], [8], [8, 1]].map((shape) => tf.variable(tf.randomNormal(shape)))
const logits = () => x.matMul(w1).add(b1).tanh().matMul(w2)
const optimizer = tf.train.adam(0.3)
for (let step = 0; step < 400; step++) optimizer.minimize(() => tf.losses.sigmoidCrossEntropy(y, logits()))
for (let step = 0; step < 50; step++) optimizer.minimize(() => tf.losses.logLoss(y, logits().sigmoid()))
for (let step = 0; step < 50; step++) optimizer.minimize(() => logits().sigmoid().sub(y).square().mean())
