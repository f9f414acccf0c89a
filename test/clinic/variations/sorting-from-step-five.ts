// A branch that begins only after a warm-up sorts in JavaScript.
const w = tf.variable(tf.randomNormal([5]))
const b = tf.variable(tf.scalar(0))
const optimizer = tf.train.sgd(0.05)
for (let step = 0; step < 12; step++) {
  optimizer.minimize(() => {
    let scores = w.tanh()
    if (step >= 5) scores = tf.tensor1d(scores.dataSync().sort()) // fault: disconnected left-the-tape
    return scores.add(b).sub(tf.linspace(-0.5, 0.5, 5)).square().mean()
  }, true, [w, b]).item()
}
