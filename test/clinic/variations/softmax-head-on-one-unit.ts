const x = tf.randomNormal([64, 4])
const y = x.sum(1, true).greater(0).cast('float32')
const model = tf.sequential()
model.add(tf.layers.dense({ units: 8, activation: 'relu', inputShape: [4] }))
model.add(tf.layers.dense({ units: 1, activation: 'softmax' }))
model.compile({ optimizer: 'adam', loss: 'binaryCrossentropy' })
await model.fit(x, y, { epochs: 3, verbose: 0 }) // fault: zero-gradient
