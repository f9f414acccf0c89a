// The causal mask is innocent.
const scores = tf.variable(tf.randomNormal([4, 4]))
const mask = tf.where(tf.linalg.bandPart(tf.ones([4, 4]), -1, 0).equal(1), 0, -Infinity)
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const masked = scores.abs().mul(400).add(mask)
  const weights = masked.exp() // fault: non-finite-forward
  return weights.div(weights.sum(1, true)).square().sum()
})
tape.gradient(loss, scores)
