const w = tf.variable(tf.randomNormal([3]))
const sgd = tf.train.sgd(0.1)
const share = tf.floorDiv(tf.scalar(3, 'int32'), tf.scalar(10, 'int32'))
for (let step = 0; step < 5; step++) sgd.minimize(() => w.sub(1).square().mean().mul(share)) // fault: zero-gradient
