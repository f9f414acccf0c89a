const w = tf.variable(tf.randomNormal([3, 4]))
const x = tf.randomNormal([8, 3])
const sgd = tf.train.sgd(0.1)
for (let step = 0; step < 10; step++) {
  sgd.minimize(() => {
    const scores = x.matMul(w)
    const top = scores.max().item()
    return scores.sub(top).exp().sum(1).log().add(top).sub(scores.at(':, 0')).mean()
  })
}
