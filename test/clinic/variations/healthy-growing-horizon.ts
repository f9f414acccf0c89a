const decay = tf.variable(tf.scalar(0.5))
const adam = tf.train.adam(0.01)
for (let horizon = 1; horizon <= 30; horizon++) {
  adam.minimize(() => {
    let [state, loss] = [tf.scalar(0), tf.scalar(0)]
    for (let time = 1; time <= horizon; time++) {
      state = state.mul(decay).add(1)
      loss = loss.add(state.sub(time).square())
    }
    return loss
  })
}
