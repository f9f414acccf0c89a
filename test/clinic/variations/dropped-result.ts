// The result of adding the bias is not kept.
const x = tf.randomNormal([8, 3])
const w = tf.variable(tf.randomNormal([3, 1]))
const b = tf.variable(tf.zeros([1])) // fault: disconnected unused
const optimizer = tf.train.sgd(0.1)
for (let step = 0; step < 20; step++) {
  const batch = tf.tensor2d(x.arraySync() as number[][])
  optimizer.minimize(() => {
    const y = batch.matMul(w)
    y.add(b)
    return y.sub(1).square().mean()
  }, true, [w, b]).item()
}
