const w = tf.variable(tf.randomNormal([6, 1]))
const total = tf.variable(tf.zeros([6, 1]), false)
for (let step = 1; step <= 80; step++) {
  const x = tf.randomNormal([2, 6]).mul(step % 17 === 0 ? 12 : 1)
  const tape = new tf.GradientTape()
  const loss = tape.record(() => x.matMul(w).sub(x.sum(1, true)).abs().mean())
  total.assignAdd(tape.gradient(loss, w))
  if (step % 4 !== 0) continue
  w.assignSub(total.mul(0.02))
  total.assign(tf.zerosLike(total))
}
