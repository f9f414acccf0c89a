const ratings = tf.randomUniform([6, 5], 1, 5)
const users = tf.variable(tf.fill([6, 3], 0.5)) // fault: symmetric-units
const films = tf.variable(tf.fill([5, 3], 0.5))
const optimizer = tf.train.sgd(0.1)
for (let step = 0; step < 20; step++) optimizer.minimize(() => users.matMul(films, false, true).sub(ratings).square().mean())
