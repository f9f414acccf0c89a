const x = tf.linspace(-30, 30, 61)
for (const f of [tf.sigmoid, tf.tanh, tf.relu, tf.softplus, tf.elu, tf.abs, tf.exp, tf.erf, tf.relu6]) tf.grad((x) => f(x).sum())(x)
