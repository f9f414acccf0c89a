// The label is the first input, sixty steps before the end.
const inputs = tf.randomNormal([60, 32, 1]).unstack()
const entry = tf.variable(tf.randomNormal([1, 8], 0, 0.5))
const recurrent = tf.variable(tf.randomNormal([8, 8], 0, 0.12))
const exit = tf.variable(tf.randomNormal([8, 1], 0, 0.3))
const optimizer = tf.train.sgd(0.05)
for (let step = 0; step < 8; step++) {
  optimizer.minimize(() => {
    let state: tf.Tensor = tf.zeros([32, 8])
    for (const input of inputs) state = state.matMul(recurrent).add(input.matMul(entry)).tanh() // fault: vanishing
    return state.matMul(exit).sub(inputs[0]).square().mean()
  })
}
