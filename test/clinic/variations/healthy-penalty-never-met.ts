const w = tf.variable(tf.randomNormal([4, 1], 0, 0.1))
const slack = tf.variable(tf.scalar(0.5))
const x = tf.randomNormal([32, 4])
const sgd = tf.train.sgd(0.1)
for (let step = 0; step < 40; step++) {
  sgd.minimize(() => {
    const excess = w.square().sum().sub(slack).sub(20).relu().square()
    return x.matMul(w).sub(x.sum(1, true)).square().mean().add(excess)
  })
}
