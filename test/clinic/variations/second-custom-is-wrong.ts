const cube = tf.customGrad((x: tf.Tensor) => ({ value: x.pow(3), gradFunc: (dy) => dy.mul(x.square().mul(3)) }))
const product = tf.customGrad((a: tf.Tensor, b: tf.Tensor) => ({ value: a.mul(b), gradFunc: (dy) => [dy.mul(a), dy.mul(b)] }))
tf.checkGradients((a, b) => {
  const c = cube(a)
  const d = product(c, b) // fault: wrong-custom-gradient
  return cube(d.tanh()).sum()
}, [tf.randomNormal([3]), tf.randomNormal([3])])
