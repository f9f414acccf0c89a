const w = tf.variable(tf.randomNormal([4, 1]))
const picture = tf.randomNormal([1, 4]) // fault: disconnected not-watched
const tape = new tf.GradientTape()
const score = tape.record(() => picture.matMul(w).sum())
tape.gradient(score, picture)
