// The loss is summed in a JavaScript loop, after some logging.
const x = tf.randomNormal([6, 3])
const w = tf.variable(tf.randomNormal([3]))
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const scores = x.mul(w).sum(1)
  const values = scores.arraySync() as number[] // fault: disconnected left-the-tape
  console.log(scores.mean().item())
  return tf.scalar(values.reduce((sum, value) => sum + value * value, 0))
})
tape.gradient(loss, w)
