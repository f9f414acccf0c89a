// The labels are masked only after they have been used.
const labels = tf.tensor1d([1, NaN, 2])
const w = tf.variable(tf.randomNormal([3]))
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const errors = w.sub(labels).square() // fault: non-finite-backward
  return tf.where(labels.isNaN(), 0, errors).sum()
})
tape.gradient(loss, w)
