const w = tf.variable(tf.randomNormal([8, 8], 0, 0.01))
const x = tf.randomNormal([64, 8]).cast('float16')
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const h = x.matMul(w.cast('float16')).cast('float32') // fault: zero-gradient
  return h.square().mean().mul(1e-5)
})
tape.gradient(loss, w)
