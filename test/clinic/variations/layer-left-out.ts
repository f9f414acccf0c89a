const first = tf.layers.dense({ units: 4, activation: 'relu' })
const second = tf.layers.dense({ units: 4, activation: 'relu' })
const head = tf.layers.dense({ units: 1 })
const x = tf.randomNormal([16, 4])
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const a = first.apply(x)
  const b = second.apply(a) // fault: disconnected unused
  return head.apply(a).square().mean()
})
tape.gradient(loss, [first, second, head].flatMap((layer) => layer.trainableWeights))
