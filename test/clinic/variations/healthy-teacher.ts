// A frozen backbone, and labels from a teacher that follows the student.
const x = tf.randomNormal([16, 4])
const [backbone, student, teacher] = [[4, 4], [4, 3], [4, 3]].map((shape) => tf.variable(tf.randomNormal(shape)))
const optimizer = tf.train.adam(0.01)
for (let step = 0; step < 10; step++) {
  optimizer.minimize(() => {
    const features = tf.stopGradient(x.matMul(backbone).tanh())
    return tf.losses.sparseSoftmaxCrossEntropy(x.matMul(teacher).argMax(1), features.matMul(student))
  })
  teacher.assign(teacher.mul(0.9).add(student.mul(0.1)))
}
