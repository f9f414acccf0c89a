const x = tf.randomNormal([16, 30, 1])
const model = tf.sequential({ layers: [tf.layers.simpleRNN({ units: 12, inputShape: [30, 1] }), tf.layers.dense({ units: 1 })] })
model.compile({ optimizer: tf.train.adam(0.02), loss: 'meanSquaredError' })
await model.fit(x, x.at(':, -1'), { epochs: 20, verbose: 0 })
