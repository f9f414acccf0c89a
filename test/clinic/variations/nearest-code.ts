const encoder = tf.variable(tf.randomNormal([5, 3]))
const codes = tf.variable(tf.randomNormal([8, 3]))
const decoder = tf.variable(tf.randomNormal([3, 5]))
const x = tf.randomNormal([16, 5])
const adam = tf.train.adam(0.01)
for (let step = 0; step < 8; step++) {
  adam.minimize(() => {
    const distances = x.matMul(encoder).expandDims(1).sub(codes).square().sum(2)
    const nearest = distances.argMin(1) // fault: disconnected non-differentiable
    return codes.gather(nearest).matMul(decoder).sub(x).square().mean()
  })
}
