const years = tf.range(1990, 2022).reshape([32, 1])
const model = tf.sequential()
model.add(tf.layers.dense({ units: 1, inputShape: [1] }))
model.compile({ optimizer: 'sgd', loss: 'meanSquaredError' }) // fault: exploding
await model.fit(years, years.sub(1990).mul(0.3), { epochs: 20, verbose: 0 })
// then: non-finite-forward
