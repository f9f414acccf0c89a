// Outer products, nearest neighbours, a kernel distance and a pairwise ranking loss.
const [a, b] = [tf.variable(tf.randomNormal([6])), tf.variable(tf.randomNormal([6]))]
const column = tf.variable(tf.randomNormal([6, 1]))
const [table, data] = [tf.randomNormal([6, 6]), tf.randomNormal([6])]
const optimizer = tf.train.sgd(0.01)
optimizer.minimize(() => column.mul(b).sub(table).square().mean())
optimizer.minimize(() => column.sub(data).square().min(1).mean())
optimizer.minimize(() => column.sub(data).square().neg().exp().sum(0).log().mean().neg())
optimizer.minimize(() => column.sub(data).square().neg().exp().matMul(column).square().mean())
optimizer.minimize(() => a.expandDims(1).sub(data).square().neg().exp().mean())
optimizer.minimize(() => tf.sub(1, a.tanh().reshape([6, 1]).sub(b.tanh())).relu().mean())
optimizer.minimize(() => tf.outerProduct(a, b).square().mean())
