// Scaling a new variable makes a plain tensor of it.
const x = tf.randomNormal([8, 4])
const w = tf.variable(tf.randomNormal([4, 1])).mul(0.01) // fault: disconnected not-watched
const b = tf.variable(tf.scalar(1))
const tape = new tf.GradientTape()
const loss = tape.record(() => x.matMul(w).add(b).square().mean())
tape.gradient(loss, [w, b])
