tf.grad((x) => x.tanh().sum())(tf.linspace(-100, 100, 201))
