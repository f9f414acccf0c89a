// The scale starts too high, and steps that overflow are skipped.
const x = tf.randomNormal([8, 4]).cast('float16')
const w = tf.variable(tf.randomNormal([4, 1]))
let scale = 2 ** 20
for (let step = 0; step < 20; step++) {
  const tape = new tf.GradientTape()
  const loss = tape.record(() => x.matMul(w.cast('float16')).cast('float32').square().mean().mul(scale))
  const gradient = tape.gradient(loss, w)!
  if (gradient.isFinite().all().item()) w.assignSub(gradient.mul(0.05 / scale))
  else scale /= 4
}
