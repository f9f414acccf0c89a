const x = tf.randomNormal([32, 3])
const y = tf.randomNormal([32, 1])
const w = tf.variable(tf.randomNormal([3, 1]))
for (let step = 0; step < 25; step++) {
  const slope = tf.grad((v) => x.matMul(v).sub(y).square().mean())(w)
  w.assignAdd(slope.mul(0.05)) // fault: exploding
}
