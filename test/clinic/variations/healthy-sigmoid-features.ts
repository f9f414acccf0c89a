const [a, b] = [tf.variable(tf.randomNormal([4, 1])), tf.variable(tf.scalar(3))]
const x = tf.randomNormal([16, 4])
const y = x.at(':, :1').greater(0).cast('float32')
const sgd = tf.train.sgd(0.5)
for (let step = 0; step < 20; step++) sgd.minimize(() => tf.losses.sigmoidCrossEntropy(y, x.matMul(a).sigmoid().sub(0.5).mul(b)))
