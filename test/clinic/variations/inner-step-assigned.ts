const rate = tf.variable(tf.scalar(0.1))
const fast = tf.variable(tf.ones([3]))
const slope = tf.tensor1d([1, -2, 0.5])
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  fast.assignSub(slope.mul(rate)) // fault: disconnected assigned
  return fast.square().sum()
})
tape.gradient(loss, { rate })
