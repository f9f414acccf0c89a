const logits = tf.variable(tf.randomNormal([2, 5, 7]))
const tokens = tf.randomUniform([2, 4], 0, 7, 'int32')
tf.train.adam().minimize(() => {
  const p = logits.softmax().at(':, :-1')
  return tf.losses.sparseSoftmaxCrossEntropy(tokens, p) // fault: probabilities-as-logits
})
