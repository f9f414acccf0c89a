// Two sets of as many points, with each pair weighted by a plan, and a grid that was laid out beforehand.
const [points, data, plan] = [tf.variable(tf.randomNormal([5, 2])), tf.randomNormal([5, 2]), tf.randomUniform([5, 5])]
const across = tf.linspace(0, 1, 7).reshape([7, 1])
const down = tf.linspace(0, 2, 7).reshape([1, 7])
const phase = tf.variable(tf.scalar(0))
const optimizer = tf.train.sgd(0.01)
for (let step = 0; step < 5; step++) {
  optimizer.minimize(() => points.expandDims(1).sub(data).square().sum(2).mul(plan).sum())
  optimizer.minimize(() => across.mul(down).add(phase).sin().square().mean())
}
