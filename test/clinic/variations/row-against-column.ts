const x = tf.randomNormal([3, 10])
const y = tf.randomNormal([10, 1])
const w = tf.variable(tf.randomNormal([1, 3]))
tf.train.sgd(0.1).minimize(() => tf.squaredDifference(w.matMul(x), y).sum()) // fault: suspicious-broadcast
