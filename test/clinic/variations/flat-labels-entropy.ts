const x = tf.randomNormal([12, 3])
const labels = tf.randomUniform([12]).round()
const w = tf.variable(tf.randomNormal([3, 1]))
tf.train.sgd(0.1).minimize(() => {
  const p = x.matMul(w).sigmoid()
  const ifTrue = labels.mul(p.log()) // fault: suspicious-broadcast
  const ifFalse = tf.sub(1, labels).mul(tf.sub(1, p).log())
  return ifTrue.add(ifFalse).mean().neg()
})
