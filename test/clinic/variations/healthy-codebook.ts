const encoder = tf.variable(tf.randomNormal([5, 3]))
const codes = tf.variable(tf.randomNormal([8, 3]))
const decoder = tf.variable(tf.randomNormal([3, 5]))
const x = tf.randomNormal([16, 5])
const adam = tf.train.adam(0.02)
for (let step = 0; step < 30; step++) {
  adam.minimize(() => {
    const z = x.matMul(encoder)
    const code = codes.gather(z.expandDims(1).sub(codes).square().sum(2).argMin(1))
    const passed = z.add(tf.stopGradient(code.sub(z)))
    return passed.matMul(decoder).sub(x).square().mean().add(code.sub(tf.stopGradient(z)).square().mean())
  })
}
