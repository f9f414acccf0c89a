const x = tf.randomUniform([64, 4])
const y = x.sum(1, true).mul(-3).add(1)
const model = tf.sequential()
model.add(tf.layers.dense({ units: 16, activation: 'tanh', inputShape: [4] }))
model.add(tf.layers.dense({ units: 1, activation: 'relu', biasInitializer: tf.initializers.constant({ value: -6 }) }))
model.compile({ optimizer: 'adam', loss: 'meanSquaredError' })
await model.fit(x, y.abs(), { epochs: 4, verbose: 0 }) // fault: zero-gradient
