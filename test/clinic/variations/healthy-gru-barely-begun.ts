const x = tf.randomNormal([8, 100, 2])
const model = tf.sequential({ layers: [tf.layers.gru({ units: 6, inputShape: [100, 2] }), tf.layers.dense({ units: 1 })] })
model.compile({ optimizer: 'adam', loss: 'meanSquaredError' })
await model.fit(x, x.at(':, -1, :1'), { epochs: 1, verbose: 0 })
