const w = tf.variable(tf.randomNormal([4, 3], 0, 0.1))
const states = tf.randomNormal([10, 4])
const actions = tf.oneHot(tf.randomUniform([10], 0, 3, 'int32'), 3)
const returns = tf.randomNormal([10])
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const logs = states.matMul(w).logSoftmax().mul(actions).sum(1, true)
  return logs.mul(returns).mean().neg() // fault: suspicious-broadcast
})
tape.gradient(loss, w)
