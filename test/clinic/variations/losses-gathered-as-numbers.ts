const w = tf.variable(tf.randomNormal([3]))
const decay = tf.variable(tf.scalar(0.1))
const rows = tf.unstack(tf.randomNormal([6, 3]))
const tape = new tf.GradientTape()
const loss = tape.record(() => {
  const each = rows.map((row) => row.mul(w).sum().square().item()) // fault: disconnected left-the-tape
  return tf.tensor1d(each).mean().add(decay.square())
})
tape.gradient(loss, [w, decay])
