const online = tf.variable(tf.randomNormal([4, 2]))
const bias = tf.variable(tf.zeros([2]))
const x = tf.randomNormal([8, 4])
const adam = tf.train.adam(0.01)
for (let step = 0; step < 8; step++) {
  const tape = new tf.GradientTape()
  const loss = tape.record(() => {
    const value = tf.stopGradient(x.matMul(online)) // fault: disconnected stop-gradient
    return value.add(bias).sub(1).square().mean()
  })
  const [a, b] = tape.gradient(loss, [online, bias])
  adam.applyGradients([[a, online], [b, bias]])
}
