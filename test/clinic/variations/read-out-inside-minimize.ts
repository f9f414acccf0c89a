const w = tf.variable(tf.randomNormal([4, 2]))
const bias = tf.variable(tf.zeros([2]))
const x = tf.randomNormal([8, 4])
const adam = tf.train.adam(0.01)
for (let step = 0; step < 8; step++) {
  adam.minimize(() => {
    const rows = x.matMul(w).arraySync() // fault: disconnected left-the-tape
    return tf.tensor2d(rows.map((row) => row.toReversed())).add(bias).square().mean()
  })
}
