const x = tf.randomNormal([32, 4], 0, 10)
const y = tf.randomNormal([32, 1])
const w = tf.variable(tf.zeros([4, 1]))
for (let step = 0; step < 60; step++) {
  const tape = new tf.GradientTape()
  const loss = tape.record(() => x.matMul(w).sub(y).square().mean()) // then: non-finite-forward
  w.assignSub(tape.gradient(loss, w)!.mul(0.1)) // fault: exploding
}
