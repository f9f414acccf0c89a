const rate = tf.variable(tf.scalar(0.07))
const start = tf.variable(tf.scalar(1000))
const tape = new tf.GradientTape()
const total = tape.record(() => {
  let money = start.mul(1)
  for (let year = 0; year < 120; year++) money = money.mul(rate.add(1))
  return money
})
tape.gradient(total, [rate, start])
