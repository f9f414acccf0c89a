const clicks = tf.variable(tf.tensor1d([1, 2, 3]))
const views = tf.tensor1d([10, 0, 5])
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const rate = clicks.div(views) // fault: non-finite-backward
  return tf.where(views.greater(0), rate, tf.zerosLike(rate)).sum()
})
tape.gradient(loss, clicks)
