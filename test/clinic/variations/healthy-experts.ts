// Each step uses one expert, chosen in JavaScript, and asks for the gradients of all.
const experts = Array.from({ length: 4 }, () => tf.variable(tf.randomNormal([3, 1])))
const optimizer = tf.train.sgd(0.05)
for (let step = 0; step < 14; step++) {
  const x = tf.tensor2d([[step / 10, 1, -1]])
  optimizer.minimize(() => x.matMul(experts[step % 4]).square().mean(), true, experts).item()
}
