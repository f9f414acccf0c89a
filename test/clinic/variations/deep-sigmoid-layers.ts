const model = tf.sequential()
model.add(tf.layers.dense({ units: 16, activation: 'sigmoid', inputShape: [4] }))
for (let layer = 0; layer < 9; layer++) model.add(tf.layers.dense({ units: 16, activation: 'sigmoid' }))
model.add(tf.layers.dense({ units: 1 }))
model.compile({ optimizer: 'sgd', loss: 'meanSquaredError' })
const x = tf.randomNormal([32, 4])
await model.fit(x, x.sum(1, true), { epochs: 8, verbose: 0 }) // fault: vanishing
