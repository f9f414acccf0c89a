const w = tf.variable(tf.tensor1d([1, 2, 3, 4]))
const optimizer = tf.train.sgd(1.06) // fault: exploding
for (let step = 0; step < 20; step++) optimizer.minimize(() => w.square().sum())
