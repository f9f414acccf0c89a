const place = tf.variable(tf.tensor1d([0.3, 2.6]))
const heights = tf.variable(tf.tensor1d([1, 4, 2, 8]))
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const bins = place.toInt() // fault: disconnected integer-dtype
  return heights.gather(bins).square().sum()
})
tape.gradient(loss, [place, heights])
