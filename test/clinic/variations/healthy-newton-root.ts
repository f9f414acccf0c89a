const a = tf.variable(tf.scalar(2))
const tape = new tf.GradientTape()
const root = tape.record(() => {
  let x = tf.scalar(1)
  for (let round = 0; round < 30; round++) x = x.add(a.div(x)).div(2)
  return x
})
tape.gradient(root, a)
