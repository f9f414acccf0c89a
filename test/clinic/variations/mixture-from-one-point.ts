const data = tf.concat([tf.randomNormal([20, 2], -2), tf.randomNormal([20, 2], 3)])
const means = tf.variable(tf.zeros([3, 2])) // fault: symmetric-units
const adam = tf.train.adam(0.1)
for (let step = 0; step < 10; step++) adam.minimize(() => data.expandDims(1).sub(means).square().sum(2).neg().logSumExp(1).mean().neg())
