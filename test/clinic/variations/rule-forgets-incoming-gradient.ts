const cube = tf.customGrad((x) => ({ value: x.pow(3), gradFunc: () => x.square().mul(3) }))
const scaled = (x) => cube(x).mul(5) // fault: wrong-custom-gradient
tf.checkGradients(scaled, [tf.scalar(2)])
