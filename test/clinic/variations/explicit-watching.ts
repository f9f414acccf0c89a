const a = tf.variable(tf.scalar(1))
const b = tf.variable(tf.scalar(2)) // fault: disconnected not-watched
const tape = new tf.GradientTape({ watchAccessedVariables: false })
tape.watch(a)
tape.gradient(tape.record(() => a.mul(b)), [a, b])
