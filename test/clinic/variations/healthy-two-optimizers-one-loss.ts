const [a, b] = [tf.variable(tf.randomNormal([3, 4])), tf.variable(tf.randomNormal([4, 1]))]
const x = tf.randomNormal([16, 3])
const loss = () => x.matMul(a).tanh().matMul(b).sub(1).square().mean()
const [fast, slow] = [tf.train.adam(0.05), tf.train.sgd(0.01)]
for (let step = 0; step < 20; step++) {
  fast.minimize(loss, false, [b])
  slow.minimize(loss, false, [a])
}
