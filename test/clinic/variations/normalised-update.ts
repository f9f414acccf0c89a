// The update divides a gradient of zeros by its length.
const w = tf.variable(tf.tensor1d([2, 0]))
for (let step = 0; step < 6; step++) {
  const slope = tf.grad((v) => v.sub(tf.tensor1d([0, 0])).square().sum())(w)
  const direction = slope.div(slope.norm()) // fault: non-finite-forward
  w.assignSub(direction)
}
