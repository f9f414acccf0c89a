const points = tf.variable(tf.randomNormal([6, 2]))
const sgd = tf.train.sgd(0.01)
for (let step = 0; step < 3; step++) {
  sgd.minimize(() => {
    const gaps = tf.norm(points.expandDims(1).sub(points.expandDims(0)), 'euclidean', 2) // fault: non-finite-backward
    return gaps.neg().exp().sum()
  })
}
