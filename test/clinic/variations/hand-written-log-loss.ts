const x = tf.randomNormal([64, 3]).mul(40)
const y = x.at(':, :1').greater(0).cast('float32')
const w = tf.variable(tf.randomNormal([3, 1]))
const sgd = tf.train.sgd(0.01)
for (let step = 0; step < 5; step++) {
  sgd.minimize(() => {
    const p = x.matMul(w).sigmoid()
    return y.mul(p.log()).add(tf.sub(1, y).mul(tf.sub(1, p).log())).mean().neg() // fault: non-finite-forward
  })
}
