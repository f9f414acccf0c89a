const softsign = tf.customGrad((x, save) => {
  save([x])
  return { value: x.div(x.abs().add(1)), gradFunc: (dy, [kept]) => dy.div(kept.abs().add(1)) }
})
const w = tf.randomNormal([3, 3])
tf.checkGradients((x) => softsign(x.matMul(w)).sum(), [tf.randomNormal([2, 3])]) // fault: wrong-custom-gradient
