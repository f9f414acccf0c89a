const w = tf.variable(tf.tensor1d([0, 1]))
const sgd = tf.train.sgd(0.1)
for (let step = 0; step < 6; step++) {
  const tape = new tf.GradientTape()
  const loss = tape.record(() => w.sqrt().sum()) // fault: non-finite-backward
  const [gradient] = tape.gradient(loss, [w])
  w.assignSub(gradient.div(gradient.norm()).mul(0.1))
}
