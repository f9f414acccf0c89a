const w = tf.randomNormal([10, 3]).mul(2)
const start = tf.randomNormal([6, 10])
const labels = start.matMul(w).argMax(1)
const slopeOf = tf.grad((x) => tf.losses.sparseSoftmaxCrossEntropy(labels, x.matMul(w)))
let x = start
for (let step = 0; step < 40; step++) x = x.add(slopeOf(x).sign().mul(0.1))
