const logits = tf.variable(tf.tensor([[1, 2, 3]]))
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const logs = logits.add(tf.tensor([[0, -Infinity, 0]])).logSoftmax()
  return logs.exp().mul(logs).sum() // fault: non-finite-forward
})
tape.gradient(loss, logits)
