const place = tf.variable(tf.tensor([0.3, 0.3]))
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const half = place.sub(tf.tensor([0.3, 0.3])).div(2).sin().square().sum()
  return half.sqrt().asin() // fault: non-finite-backward
})
tape.gradient(loss, place)
