const ws = [0, 1].map(() => tf.variable(tf.randomNormal([4, 3])))
const x = tf.randomNormal([12, 4])
const labels = tf.oneHot(x.at(':, :3').argMax(1), 3)
const sgd = tf.train.sgd(0.1)
for (let step = 0; step < 4; step++) {
  sgd.minimize(() => {
    const votes = x.matMul(ws[0]).softmax().add(x.matMul(ws[1]).softmax()).div(2)
    return tf.losses.softmaxCrossEntropy(labels, votes) // fault: probabilities-as-logits
  })
}
