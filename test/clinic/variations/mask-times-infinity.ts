const scores = tf.variable(tf.randomNormal([3, 3]))
const hidden = tf.tensor2d([[0, 1, 1], [0, 0, 1], [0, 0, 0]])
const penalty = hidden.mul(-Infinity) // fault: non-finite-forward
const tape = new tf.GradientTape()
tape.gradient(tape.record(() => scores.add(penalty).softmax().square().sum()), scores)
