const x = tf.randomNormal([8, 32])
const kernels = Array.from({ length: 10 }, () => tf.variable(tf.randomNormal([32, 32])))
const optimizer = tf.train.sgd(0.01)
for (let step = 0; step < 6; step++) {
  optimizer.minimize(() => {
    let h = x
    for (const kernel of kernels) h = h.matMul(kernel).relu() // fault: exploding
    return h.square().mean() // then: non-finite-forward
  })
}
