const tokens = tf.randomNormal([40, 16], 0, 30)
const [wq, wk, wv] = [0, 1, 2].map(() => tf.variable(tf.randomNormal([16, 16], 0, 0.25)))
const optimizer = tf.train.sgd(1e-9)
for (let step = 0; step < 5; step++) {
  optimizer.minimize(() => {
    const weights = tokens.matMul(wq).matMul(tokens.matMul(wk), false, true).softmax() // fault: zero-gradient
    return weights.matMul(tokens.matMul(wv)).sub(tokens).square().mean()
  })
}
