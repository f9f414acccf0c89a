const x = tf.randomNormal([256, 4])
const y = x.at(':, :1').greater(2.3).cast('float32')
const [w, b] = [tf.variable(tf.zeros([4, 1])), tf.variable(tf.scalar(-7))]
const adam = tf.train.adam(0.05)
for (let step = 0; step < 10; step++) {
  adam.minimize(() => {
    const p = x.matMul(w).add(b).sigmoid()
    const right = tf.where(y.equal(1), p, tf.sub(1, p))
    return tf.sub(1, right).square().mul(right.log()).sum().neg()
  })
}
