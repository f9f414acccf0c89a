const w = tf.variable(tf.randomNormal([3]))
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const squares = w.square() // fault: disconnected outside-tape
  tape.reset()
  return squares.sum()
})
tape.gradient(loss, w)
