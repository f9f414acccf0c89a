// Every margin is met, and a penalty never applies.
const x = tf.tensor2d([[2, 1], [1, 2], [-2, -1], [-1, -2]])
const y = tf.tensor2d([[1], [1], [0], [0]])
const w = tf.variable(tf.randomNormal([2, 1], 0, 0.1))
const slack = tf.variable(tf.scalar(0.5))
const optimizer = tf.train.sgd(0.2)
for (let step = 0; step < 40; step++) optimizer.minimize(() => tf.losses.hingeLoss(y, x.matMul(w)).add(slack.abs().sub(1).relu()))
