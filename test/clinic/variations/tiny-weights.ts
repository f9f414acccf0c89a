// Twelve tanh layers, each with weights far too small.
const x = tf.randomNormal([16, 16])
const kernels = Array.from({ length: 12 }, () => tf.variable(tf.randomNormal([16, 16], 0, 0.02)))
const optimizer = tf.train.sgd(0.1)
for (let step = 0; step < 10; step++) {
  optimizer.minimize(() => {
    let h = x
    for (const kernel of kernels) {
      h = h.matMul(kernel) // fault: vanishing
      h = h.tanh()
    }
    return h.sub(x).square().mean()
  })
}
