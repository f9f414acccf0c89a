const w = tf.variable(tf.ones([5]))
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const { variance } = tf.moments(w.mul(2))
  const spread = variance.sqrt() // fault: non-finite-backward
  return spread.sub(1).square()
})
tape.gradient(loss, w)
