// The schedule multiplies where it should divide.
const x = tf.randomNormal([32, 4])
const y = tf.randomNormal([32, 1])
const w = tf.variable(tf.randomNormal([4, 1]))
const optimizer = tf.train.sgd(0.1) // fault: exploding
for (let step = 0; step < 112; step++) {
  if (step === 100) optimizer.learningRate *= 100
  optimizer.minimize(() => x.matMul(w).sub(y).square().mean())
}
