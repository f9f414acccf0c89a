const ws = Array.from({ length: 6 }, () => tf.variable(tf.randomNormal([8, 8], 0, 0.05)))
const x = tf.randomNormal([16, 8])
const tape = new tf.GradientTape()
const loss = tape.record(() => ws.reduce((h, w) => h.matMul(w).sigmoid(), x).sub(x).square().mean()) // fault: vanishing
tape.gradient(loss, ws)
