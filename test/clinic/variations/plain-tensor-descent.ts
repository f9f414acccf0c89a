let point: tf.Tensor = tf.tensor1d([1, 1])
const slopeAt = tf.grad((p) => p.square().mul(tf.tensor1d([1, 30])).sum())
for (let step = 0; step < 15; step++) {
  point = point.sub(slopeAt(point).mul(0.05)) // fault: exploding
}
