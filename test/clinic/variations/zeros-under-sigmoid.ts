// The gradient is zero only at first, but the units never part.
const x = tf.randomNormal([3, 16])
const w1 = tf.variable(tf.zeros([40, 3])) // fault: symmetric-units
const w2 = tf.variable(tf.zeros([1, 40]))
const optimizer = tf.train.sgd(0.02)
for (let step = 0; step < 20; step++) {
  optimizer.minimize(() => w2.matMul(w1.matMul(x).sigmoid()).sub(x.sum(0, true).add(1)).square().mean())
}
