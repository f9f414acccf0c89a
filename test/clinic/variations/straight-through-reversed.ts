const w = tf.variable(tf.randomNormal([4]))
const b = tf.variable(tf.scalar(1))
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const positive = w.greater(0).cast('float32')
  const passed = tf.stopGradient(w.add(positive.sub(w))) // fault: disconnected stop-gradient
  return passed.add(positive).add(b).square().sum()
})
tape.gradient(loss, [w, b])
