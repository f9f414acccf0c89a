const stiffness = tf.variable(tf.scalar(2))
const start = tf.variable(tf.scalar(1))
const adam = tf.train.adam(0.05)
for (let step = 0; step < 8; step++) {
  adam.minimize(() => {
    let [position, speed] = [start, tf.scalar(0)]
    for (let time = 0; time < 120; time++) {
      speed = speed.sub(position.mul(stiffness).add(speed.mul(0.8)).mul(0.1))
      position = position.add(speed.mul(0.1))
    }
    return position.sub(0.01).square()
  })
}
