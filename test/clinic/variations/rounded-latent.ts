// No list of variables is given, and the decoder trains as if all were well.
const x = tf.randomNormal([16, 6])
const encoder = tf.variable(tf.randomNormal([6, 3]))
const decoder = tf.variable(tf.randomNormal([3, 6]))
const optimizer = tf.train.adam(0.01)
for (let step = 0; step < 10; step++) {
  optimizer.minimize(() => {
    const code = x.matMul(encoder).round() // fault: disconnected non-differentiable
    return code.matMul(decoder).sub(x).square().mean()
  })
}
