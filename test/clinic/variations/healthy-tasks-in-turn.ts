const trunk = tf.variable(tf.randomNormal([4, 6], 0, 0.5))
const heads = [0, 1, 2].map(() => tf.variable(tf.randomNormal([6, 1], 0, 0.5)))
const x = tf.randomNormal([32, 4])
const adam = tf.train.adam(0.03)
for (let step = 0; step < 90; step++) {
  const task = Math.floor(step / 30)
  const target = x.at(`:, ${task}:${task + 1}`).mul(10 ** task)
  const tape = new tf.GradientTape()
  const loss = tape.record(() => x.matMul(trunk).tanh().matMul(heads[task]).sub(target).square().mean())
  const weights = [trunk, ...heads]
  const gradients = tape.gradient(loss, weights)
  adam.applyGradients(weights.map((weight, at) => ({ name: weight.name, tensor: gradients[at] })))
}
