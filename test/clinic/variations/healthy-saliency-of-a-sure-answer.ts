const w = tf.eye(3).mul(12)
tf.grad((x) => x.matMul(w).logSoftmax().at('0, 0'))(tf.tensor([[1, 0, 0]]))
