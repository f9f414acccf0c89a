const x = tf.randomNormal([16, 8], 0, 200).cast('float16')
const w = tf.variable(tf.randomNormal([8, 1]))
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const y = x.matMul(w.cast('float16'))
  const squares = y.square() // fault: non-finite-forward
  return squares.cast('float32').mean()
})
tape.gradient(loss, w)
