// The last layer starts at zero, and most of its classes are in no batch.
const x = tf.randomNormal([4, 6])
const [teacher, body] = [[6, 40], [6, 6]].map((shape) => tf.variable(tf.randomNormal(shape)))
const heads = [0, 1].map(() => tf.variable(tf.zeros([6, 40])))
const optimizer = tf.train.adam(0.01)
for (let step = 0; step < 10; step++) {
  optimizer.minimize(() => {
    const [labels, hidden] = [x.matMul(teacher).argMax(1), x.matMul(body).tanh()]
    return tf.addN(heads.map((head) => tf.losses.sparseSoftmaxCrossEntropy(labels, hidden.matMul(head))))
  })
}
