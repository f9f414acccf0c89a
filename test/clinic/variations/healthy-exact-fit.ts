// The loss reaches exactly 0, and a fresh optimizer then shakes it.
const w = tf.variable(tf.tensor1d([4, -4]))
const loss = () => {
  const error = w.sub(1)
  return error.mul(error).sum()
}
const sgd = tf.train.sgd(0.5)
for (let step = 0; step < 10; step++) sgd.minimize(loss)
w.assignAdd(tf.fill([2], 1e-5))
const adam = tf.train.adam(0.01)
for (let step = 0; step < 10; step++) adam.minimize(loss)
