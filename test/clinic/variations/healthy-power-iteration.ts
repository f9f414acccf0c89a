const m = tf.variable(tf.tensor2d([[2, 1], [1, 3]]))
const tape = new tf.GradientTape()
const top = tape.record(() => {
  let v = tf.ones([2, 1])
  for (let round = 0; round < 40; round++) {
    v = m.matMul(v)
    v = v.div(v.norm())
  }
  return m.matMul(v).mul(v).sum()
})
tape.gradient(top, m)
