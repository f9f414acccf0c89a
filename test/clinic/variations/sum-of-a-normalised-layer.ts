const w = tf.variable(tf.randomNormal([4, 6]))
const x = tf.randomNormal([8, 4])
const tape = new tf.GradientTape()
const loss = tape.record(() => x.matMul(w).softmax().mean()) // fault: zero-gradient
tape.gradient(loss, w)
