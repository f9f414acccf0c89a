// Few units are active for any one example.
const [encoder, decoder] = [[8, 64], [64, 8]].map((shape) => tf.variable(tf.randomNormal(shape, 0, 0.35)))
const optimizer = tf.train.sgd(0.01)
for (let step = 0; step < 70; step++) {
  const x = tf.randomNormal([1, 8])
  optimizer.minimize(() => x.matMul(encoder).sub(1.8).relu().matMul(decoder).sub(x).square().mean())
}
