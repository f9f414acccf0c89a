const table = tf.variable(tf.randomNormal([12, 6]))
const keep = tf.tensor2d([[1], [1], [0], [1]])
const anchor = tf.randomNormal([4, 6])
const adam = tf.train.adam(0.01)
for (let step = 0; step < 5; step++) {
  adam.minimize(() => {
    const rows = table.gather(tf.tensor1d([3, 7, 0, 9], 'int32')).mul(keep)
    const length = tf.norm(rows, 'euclidean', 1, true)
    return rows.div(length.add(1e-6)).mul(anchor).sum().neg()
  })
}
