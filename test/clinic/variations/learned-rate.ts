// The inner step is an assignment, so its rate cannot be learned.
const w = tf.variable(tf.scalar(2))
const rate = tf.variable(tf.scalar(0.1))
const outer = new tf.GradientTape()
const loss = outer.record(() => {
  const slope = tf.grad((v) => v.square())(w)
  w.assignSub(slope.mul(rate)) // fault: disconnected assigned
  return w.square()
})
outer.gradient(loss, rate)
