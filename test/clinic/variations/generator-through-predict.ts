const maker = tf.sequential({ layers: [tf.layers.dense({ units: 2, inputShape: [3] })] })
const judge = tf.layers.dense({ units: 1 })
const noise = tf.randomNormal([16, 3])
judge.apply(tf.zeros([1, 2]))
const tape = new tf.GradientTape()
const fakes = maker.predict(noise) // fault: disconnected outside-tape
const loss = tape.record(() => judge.apply(fakes).softplus().mean())
tape.gradient(loss, maker.trainableWeights)
