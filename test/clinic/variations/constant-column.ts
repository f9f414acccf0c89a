const raw = tf.concat([tf.randomNormal([8, 2]), tf.ones([8, 1])], 1)
const { mean, variance } = tf.moments(raw, 0)
const x = raw.sub(mean).div(variance.sqrt()) // fault: non-finite-forward
const model = tf.sequential({ layers: [tf.layers.dense({ units: 4, activation: 'tanh', inputShape: [3] }), tf.layers.dense({ units: 1 })] })
model.compile({ optimizer: 'adam', loss: 'meanSquaredError' })
await model.fit(x, tf.randomNormal([8, 1]), { epochs: 5, verbose: 0 })
