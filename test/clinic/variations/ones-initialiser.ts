const x = tf.randomNormal([32, 5])
const model = tf.sequential()
model.add(tf.layers.dense({ units: 6, activation: 'tanh', kernelInitializer: 'ones', inputShape: [5] })) // fault: symmetric-units
model.add(tf.layers.dense({ units: 1, kernelInitializer: 'ones' }))
model.compile({ optimizer: tf.train.adam(0.01), loss: 'meanSquaredError' })
await model.fit(x, x.at(':, :1').square(), { epochs: 5, verbose: 0 })
