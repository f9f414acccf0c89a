// Too few steps for the loss to fall far, on sequences long enough for the gates to forget.
const x = tf.randomNormal([16, 50, 2])
const model = tf.sequential({ layers: [tf.layers.lstm({ units: 8, returnSequences: true, inputShape: [50, 2] }), tf.layers.gru({ units: 8 }), tf.layers.dense({ units: 1 })] })
model.compile({ optimizer: 'adam', loss: 'meanSquaredError' })
await model.fit(x, x.at(':, -1, :1'), { epochs: 4, verbose: 0 })
