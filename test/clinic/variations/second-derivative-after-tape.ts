// The inner gradient is taken once the outer tape has closed.
const x = tf.variable(tf.scalar(3))
const [outer, inner] = [new tf.GradientTape(), new tf.GradientTape()]
const y = outer.record(() => inner.record(() => x.pow(3)))
const slope = inner.gradient(y, x)! // fault: disconnected outside-tape
outer.gradient(slope, x)
