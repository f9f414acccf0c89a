const w = tf.variable(tf.randomNormal([3]))
const tape = new tf.GradientTape()
const h = tape.record(() => w.tanh())
const values = await h.data() // fault: disconnected left-the-tape
const loss = tape.record(() => tf.tensor1d(values).square().sum())
tape.gradient(loss, w, { unconnected: 'zero' })
