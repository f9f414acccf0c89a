// A damped spring forgets where it started, and Newton's method forgets its first guess.
const stiffness = tf.variable(tf.scalar(2))
const optimizer = tf.train.adam(0.01)
for (let step = 0; step < 3; step++) {
  optimizer.minimize(() => {
    let [position, speed]: tf.Tensor[] = [tf.scalar(0), tf.scalar(0)]
    for (let time = 0; time < 200; time++) {
      speed = speed.add(tf.sub(1, position.mul(stiffness)).sub(speed.mul(2)).mul(0.1))
      position = position.add(speed.mul(0.1))
    }
    return position.sub(0.2).square()
  })
}
tf.grad((a) => Array.from({ length: 12 }).reduce((x: tf.Tensor) => x.add(a.div(x)).mul(0.5), a))(tf.scalar(7))
