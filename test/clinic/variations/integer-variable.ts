const count = tf.variable(tf.tensor1d([1, 2], 'int32')) // fault: disconnected integer-dtype
const w = tf.variable(tf.scalar(1))
const tape = new tf.GradientTape()
tape.gradient(tape.record(() => count.cast('float32').mul(w).sum()), [count, w])
