const images = tf.randomNormal([32, 12, 12, 1])
const labels = images.mean([1, 2, 3]).greater(0).cast('int32')
const model = tf.sequential()
model.add(tf.layers.conv2d({ filters: 8, kernelSize: 3, padding: 'same', inputShape: [12, 12, 1] }))
for (let block = 0; block < 5; block++) {
  model.add(tf.layers.batchNormalization())
  model.add(tf.layers.activation({ activation: 'relu' }))
  model.add(tf.layers.conv2d({ filters: 8, kernelSize: 3, padding: 'same' }))
}
for (const layer of [tf.layers.maxPooling2d({ poolSize: 2 }), tf.layers.flatten(), tf.layers.dropout({ rate: 0.3 }), tf.layers.dense({ units: 2, activation: 'softmax' })]) model.add(layer)
model.compile({ optimizer: tf.train.adam(0.01), loss: 'sparseCategoricalCrossentropy', metrics: ['accuracy'] })
await model.fit(images, labels, { epochs: 6, batchSize: 10, verbose: 0 })
