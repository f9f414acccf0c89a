// Cross-entropy keeps the gradient bounded, so the loss leaps and then thrashes.
const x = tf.randomNormal([64, 8])
const labels = tf.randomUniform([64], 0, 4, 'int32')
const w = tf.variable(tf.randomNormal([8, 4], 0, 0.1))
const optimizer = tf.train.sgd(2000) // fault: exploding
for (let step = 0; step < 15; step++) optimizer.minimize(() => tf.losses.sparseSoftmaxCrossEntropy(labels, x.matMul(w)))
