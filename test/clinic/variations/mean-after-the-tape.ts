const w = tf.variable(tf.randomNormal([3]))
const tape = new tf.GradientTape()
const each = tape.record(() => w.square())
const loss = each.mean() // fault: disconnected outside-tape
tape.gradient(loss, [w])
