const gain = tf.variable(tf.scalar(2))
const x = tf.variable(tf.tensor1d([1, 2]))
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const factor = gain.exp()
  const scale = tf.customGrad((t: tf.Tensor) => ({ value: t.mul(factor), gradFunc: (dy) => dy.mul(factor) }))
  return scale(x).sum() // fault: disconnected non-differentiable
})
tape.gradient(loss, [x, gain])
