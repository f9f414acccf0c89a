const x = tf.randomNormal([16, 3])
const y = tf.randomUniform([16, 1]).round()
const w = tf.variable(tf.randomNormal([3, 1]))
try {
  tf.train.adam().minimize(() => {
    const p = x.matMul(w).sigmoid()
    const decided = p.greater(0.5).cast('float32') // fault: disconnected non-differentiable
    return decided.sub(y).abs().mean()
  })
} catch {}
