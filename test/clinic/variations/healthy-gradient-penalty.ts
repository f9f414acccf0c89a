const critic = tf.sequential({ layers: [tf.layers.dense({ units: 8, activation: 'relu', inputShape: [2] }), tf.layers.dense({ units: 1 })] })
const adam = tf.train.adam(0.01)
for (let step = 0; step < 60; step++) {
  const [real, fake] = [tf.randomNormal([16, 2], 8), tf.randomNormal([16, 2])]
  adam.minimize(() => {
    const slope = tf.grad((x) => critic.apply(x).sum())(real.add(fake).div(2))
    const penalty = slope.square().sum(1).add(1e-8).sqrt().sub(1).square().mean()
    return critic.apply(fake).mean().sub(critic.apply(real).mean()).add(penalty.mul(10))
  })
}
