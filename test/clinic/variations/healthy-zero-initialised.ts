// A last layer, a residual gate and a low-rank adapter all start at zero. One pass is taken alone first.
const x = tf.randomNormal([16, 4])
const [w1, branch, down] = [[4, 8], [8, 8], [8, 2]].map((shape) => tf.variable(tf.randomNormal(shape, 0, 0.5)))
const [gate, up, last] = [[], [2, 8], [8, 1]].map((shape) => tf.variable(tf.zeros(shape)))
function loss() {
  const h = x.matMul(w1).tanh()
  const mixed = h.add(h.matMul(branch).relu().mul(gate.tanh())).add(h.matMul(down).matMul(up))
  return mixed.matMul(last).sub(x.sum(1, true)).square().mean()
}
tf.variableGrads(loss)
const optimizer = tf.train.sgd(0.05)
for (let step = 0; step < 10; step++) optimizer.minimize(loss)
