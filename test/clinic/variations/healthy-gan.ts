// The critic's step lists no variables, and stops the gradient to the generator.
const generator = tf.variable(tf.randomNormal([3, 2]))
const [c1, c2] = [[2, 8], [8, 1]].map((shape) => tf.variable(tf.randomNormal(shape, 0, 0.5)))
const critic = (points: tf.Tensor) => points.matMul(c1).relu().matMul(c2)
const fake = () => tf.randomNormal([16, 3]).matMul(generator)
const [forCritic, forGenerator] = [tf.train.adam(0.01), tf.train.adam(0.01)]
for (let round = 0; round < 40; round++) {
  const real = tf.randomNormal([16, 2], 1, 0.3)
  forCritic.minimize(() => {
    const penalty = tf.grad((points) => critic(points).sum())(real).square().sum(1).add(1e-12).sqrt().sub(1).square().mean()
    return critic(tf.stopGradient(fake())).mean().sub(critic(real).mean()).add(penalty)
  })
  forGenerator.minimize(() => critic(fake()).mean().neg(), false, [generator])
}
