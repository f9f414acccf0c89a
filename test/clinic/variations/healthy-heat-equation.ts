const conductivity = tf.variable(tf.scalar(0.2))
const start = tf.variable(tf.randomNormal([16]))
const adam = tf.train.adam(0.01)
for (let step = 0; step < 3; step++) {
  adam.minimize(() => {
    let u = start.mul(1)
    for (let time = 0; time < 60; time++) {
      const padded = u.pad([[1, 1]])
      u = u.add(padded.at(':-2').add(padded.at('2:')).sub(u.mul(2)).mul(conductivity))
    }
    return u.sub(0.1).square().mean()
  })
}
