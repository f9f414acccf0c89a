// The state overflows within the first pass.
const recurrent = tf.variable(tf.eye(4).mul(2))
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  let state = tf.ones([1, 4])
  for (let time = 0; time < 200; time++) state = state.matMul(recurrent) // fault: exploding
  return state.sum() // then: non-finite-forward
})
tape.gradient(loss, recurrent)
