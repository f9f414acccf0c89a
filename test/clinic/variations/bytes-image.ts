const image = tf.variable(tf.randomUniform([4, 4]))
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const bytes = image.mul(255).cast('uint8') // fault: disconnected integer-dtype
  return bytes.div(255).sub(0.5).square().mean()
})
tape.gradient(loss, image)
