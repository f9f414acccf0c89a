// The mismatch is in the target, which no gradient passes.
const states = tf.randomNormal([8, 3])
const rewards = tf.randomNormal([8])
const w = tf.variable(tf.randomNormal([3, 1]))
tf.train.sgd(0.1).minimize(() => {
  const goal = rewards.add(tf.stopGradient(states.matMul(w)).mul(0.9)) // fault: suspicious-broadcast
  return states.matMul(w).sub(goal).abs().mean()
})
