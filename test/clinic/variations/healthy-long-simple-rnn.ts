const x = tf.randomNormal([16, 50, 1])
const model = tf.sequential({ layers: [tf.layers.simpleRNN({ units: 12, inputShape: [50, 1] }), tf.layers.dense({ units: 1 })] })
model.compile({ optimizer: tf.train.adam(0.01), loss: 'meanSquaredError' })
await model.fit(x, x.at(':, -1'), { epochs: 6, verbose: 0 })
