const point = tf.variable(tf.tensor1d([0.9, 0.8]))
const adam = tf.train.adam(0.1)
for (let step = 0; step < 300; step++) {
  adam.minimize(() => {
    const [x, y] = tf.unstack(point)
    return tf.sub(1, x).square().add(y.sub(x.square()).square().mul(100))
  })
}
