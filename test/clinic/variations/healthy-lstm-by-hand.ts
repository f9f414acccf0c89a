const inputs = tf.randomNormal([40, 8, 2]).unstack()
const kernel = tf.variable(tf.randomNormal([10, 32], 0, 0.2))
const bias = tf.variable(tf.zeros([32]))
const head = tf.variable(tf.randomNormal([8, 1], 0, 0.3))
const optimizer = tf.train.adam(0.01)
for (let step = 0; step < 5; step++) {
  optimizer.minimize(() => {
    let [h, c]: tf.Tensor[] = [tf.zeros([8, 8]), tf.zeros([8, 8])]
    for (const input of inputs) {
      const [i, f, o, g] = tf.split(tf.concat([input, h], 1).matMul(kernel).add(bias), 4, 1)
      c = f.sigmoid().mul(c).add(i.sigmoid().mul(g.tanh()))
      h = o.sigmoid().mul(c.tanh())
    }
    return h.matMul(head).sub(inputs[39].sum(1, true)).square().mean()
  })
}
