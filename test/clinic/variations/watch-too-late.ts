const x = tf.tensor1d([1, 2])
const tape = new tf.GradientTape()
const y = tape.record(() => {
  const squares = x.square() // fault: disconnected not-watched
  tape.watch(x)
  return squares.sum()
})
tape.gradient(y, x)
