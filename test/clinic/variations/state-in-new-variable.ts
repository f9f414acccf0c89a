const w = tf.variable(tf.randomNormal([3, 3]))
const out = tf.variable(tf.randomNormal([3, 1]))
const x = tf.randomNormal([4, 3])
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const hidden = tf.variable(x.matMul(w).tanh()) // fault: disconnected assigned
  return hidden.matMul(out).square().mean()
})
tape.gradient(loss, [w, out])
