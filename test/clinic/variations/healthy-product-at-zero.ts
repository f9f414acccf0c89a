tf.grads((a, b) => a.mul(b))([tf.scalar(0), tf.scalar(3)])
tf.grad((x) => x.pow(3))(tf.scalar(0))
tf.grad((x) => x.cos())(tf.scalar(0))
tf.grad((x) => x.mul(x.sin()))(tf.scalar(0))
