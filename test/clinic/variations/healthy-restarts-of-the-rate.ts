const x = tf.randomNormal([32, 4])
const y = x.sum(1, true).tanh()
const [w1, w2] = [[4, 8], [8, 1]].map((shape) => tf.variable(tf.randomNormal(shape, 0, 0.4)))
const adam = tf.train.adam(0.1)
for (let step = 0; step < 400; step++) {
  adam.learningRate = 0.1 * (1 + Math.cos((Math.PI * (step % 100)) / 100))
  adam.minimize(() => x.matMul(w1).tanh().matMul(w2).sub(y).square().mean())
}
