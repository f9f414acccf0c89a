const x = tf.variable(tf.tensor1d([4, 0, 1]))
const tape = new tf.GradientTape()
const y = tape.record(() => {
  const logs = x.log() // fault: non-finite-backward
  return tf.where(x.greater(0), logs.mul(2), 0).sum()
})
tape.gradient(y, x)
