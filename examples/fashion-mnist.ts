// A convolutional network that sorts pictures of clothes into ten kinds.
//
//   npx tapescope run examples/fashion-mnist.ts
//
// Fashion-MNIST is by Han Xiao, Kashif Rasul and Roland Vollgraf of Zalando Research, under the MIT licence. Debian and
// Ubuntu ship it as dataset-fashion-mnist. Elsewhere, set FASHION_MNIST to the folder or URL with its four .gz files.
import * as tf from 'tapescope'

const FOLDER = process.env.FASHION_MNIST ?? '/usr/share/datasets/fashion-mnist'
const EPOCHS = 3
const BATCH_SIZE = 64
const PEAK_RATE = 0.005

async function load(part: 'train' | 't10k'): Promise<[images: tf.Tensor, labels: tf.Tensor]> {
  const images = await tf.io.readIdx(`${FOLDER}/${part}-images-idx3-ubyte.gz`)
  const labels = await tf.io.readIdx(`${FOLDER}/${part}-labels-idx1-ubyte.gz`)
  return [images.div(255).expandDims(-1), labels]
}

tf.setSeed(1)
const [trainImages, trainLabels] = await load('train')
const [testImages, testLabels] = await load('t10k')

const model = tf.sequential({
  layers: [
    tf.layers.conv2d({ filters: 16, kernelSize: 3, activation: 'relu', inputShape: [28, 28, 1] }),
    tf.layers.maxPooling2d({ poolSize: 2 }),
    tf.layers.conv2d({ filters: 32, kernelSize: 3, activation: 'relu' }),
    tf.layers.maxPooling2d({ poolSize: 2 }),
    tf.layers.flatten(),
    tf.layers.dense({ units: 128, activation: 'relu' }),
    tf.layers.dropout({ rate: 0.2 }),
    tf.layers.dense({ units: 10, activation: 'softmax' }),
  ],
})
model.summary()

const optimizer = tf.train.adam(PEAK_RATE)
model.compile({ optimizer, loss: 'sparseCategoricalCrossentropy', metrics: ['accuracy'] })

const steps = EPOCHS * Math.ceil(trainImages.shape[0] / BATCH_SIZE)
await model.fit(trainImages, trainLabels, {
  epochs: EPOCHS,
  batchSize: BATCH_SIZE,
  verbose: 1,
  callbacks: { onBatchBegin: () => (optimizer.learningRate = PEAK_RATE * (1 - optimizer.iterations / steps)) },
})

const [loss, accuracy] = model.evaluate(testImages, testLabels, { batchSize: 250 }) as tf.Scalar[]
console.log(`Test loss ${loss.item().toFixed(4)}, test accuracy ${(100 * accuracy.item()).toFixed(2)}%`)
