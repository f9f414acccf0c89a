const blocks = Array.from({ length: 24 }, () => tf.variable(tf.randomNormal([16, 16], 0, 0.5)))
const x = tf.randomNormal([8, 16])
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  let h = x
  for (const w of blocks) h = h.add(h.matMul(w).relu()) // fault: exploding
  return h.square().mean()
})
tape.gradient(loss, blocks)
