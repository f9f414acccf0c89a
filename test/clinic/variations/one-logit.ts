const x = tf.randomNormal([16, 3])
const y = tf.randomUniform([16, 1]).round()
const w = tf.variable(tf.randomNormal([3, 1]))
const optimizer = tf.train.adam(0.1)
for (let step = 0; step < 5; step++) optimizer.minimize(() => tf.losses.softmaxCrossEntropy(y, x.matMul(w))) // fault: zero-gradient
