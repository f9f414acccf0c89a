// The gradient underflows on its way.
const x = tf.randomNormal([4, 4])
const kernels = Array.from({ length: 100 }, () => tf.variable(tf.randomNormal([4, 4], 0, 0.5)))
const tape = new tf.GradientTape()
const loss = tape.record(() => kernels.reduce((h, kernel) => h.matMul(kernel).sigmoid(), x).sub(x).square().mean()) // fault: vanishing
tape.gradient(loss, kernels)
