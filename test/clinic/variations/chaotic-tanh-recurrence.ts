const recurrent = tf.variable(tf.randomNormal([64, 64], 0, 0.5))
const start = tf.randomNormal([4, 64])
const sgd = tf.train.sgd(0.01)
for (let step = 0; step < 4; step++) {
  sgd.minimize(() => {
    let h = start
    for (let time = 0; time < 50; time++) h = h.matMul(recurrent).tanh() // fault: exploding
    return h.sub(start).square().mean()
  })
}
