const table = tf.variable(tf.randomNormal([10, 4])) // fault: disconnected non-trainable
const head = tf.variable(tf.randomNormal([4, 1]))
table.trainable = false
const ids = tf.tensor1d([1, 4, 7], 'int32')
tf.train.sgd(0.1).minimize(() => table.gather(ids).matMul(head).square().mean(), false, [table, head])
