// The critic learns faster, so the generator's loss rises at every step, from next to nothing.
const codes = tf.randomNormal([32, 2])
const real = tf.randomNormal([32, 2], 3, 0.3)
const [generator, shift, critic] = [[2, 2], [2], [2, 1]].map((shape) => tf.variable(tf.randomNormal(shape, 0, 0.01)))
const fake = () => codes.matMul(generator).add(shift)
const gap = () => real.matMul(critic).mean().sub(fake().matMul(critic).mean())
const optimizer = tf.train.adam(0.01)
for (let round = 0; round < 60; round++) {
  critic.assignAdd(tf.variableGrads(gap, [critic]).grads[critic.name].mul(0.03))
  optimizer.minimize(gap, false, [generator, shift])
}
