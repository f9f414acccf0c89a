const f = (x) => tf.where(x.less(0), x.square(), x.mul(3))
for (const at of [-1, 1]) tf.grad(f)(tf.scalar(at))
