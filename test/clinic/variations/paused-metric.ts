// A value that was computed for logging is used in the loss too.
const w = tf.variable(tf.randomNormal([3]))
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const squares = w.square()
  const total = tape.pause(() => squares.sum()) // fault: disconnected outside-tape
  return total.mul(2)
})
tape.gradient(loss, w)
