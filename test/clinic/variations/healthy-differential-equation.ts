const [a, b] = [tf.layers.dense({ units: 12, activation: 'tanh' }), tf.layers.dense({ units: 1 })]
const u = (t) => b.apply(a.apply(t))
const t = tf.linspace(0, 1, 16).reshape([16, 1])
u(t)
const adam = tf.train.adam(0.01)
for (let step = 0; step < 30; step++) {
  adam.minimize(() => {
    const curvature = tf.grad((s) => tf.grad((r) => u(r).sum())(s).sum())(t)
    return curvature.add(u(t)).square().mean().add(u(tf.zeros([1, 1])).sub(1).square().sum())
  })
}
