const scores = tf.variable(tf.zeros([1, 4]))
const payouts = tf.tensor1d([0, 0, 1, 0])
const sgd = tf.train.sgd(1)
for (let step = 0; step < 200; step++) {
  sgd.minimize(() => {
    const arm = tf.multinomial(scores, 1).reshape([1])
    return scores.logSoftmax().reshape([4]).gather(arm).mul(payouts.gather(arm)).sum().neg()
  })
}
