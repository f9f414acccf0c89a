const w = tf.variable(tf.tensor1d([1, 50]))
const optimizer = tf.train.sgd(1)
for (let step = 0; step < 60; step++) {
  optimizer.minimize(() => {
    const grown = w.exp() // fault: non-finite-backward
    return tf.where(w.greater(20), w, grown.add(1).log()).sum().neg()
  })
}
