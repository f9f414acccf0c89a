const tokens = tf.randomUniform([8, 9], 0, 11, 'int32')
const [embedding, positions] = [11, 8].map((inputDim) => tf.layers.embedding({ inputDim, outputDim: 16 }))
const blocks = Array.from({ length: 6 }, () => ({
  norms: [tf.layers.layerNormalization(), tf.layers.layerNormalization()],
  attention: tf.layers.multiHeadAttention({ numHeads: 2, keyDim: 8, causal: true }),
  widen: tf.layers.dense({ units: 32 }),
  narrow: tf.layers.dense({ units: 16 }),
}))
const head = tf.layers.dense({ units: 11 })
const optimizer = tf.train.adamw({ learningRate: 0.005 })
for (let step = 0; step < 14; step++) {
  optimizer.minimize(() => {
    let x = embedding.apply(tokens.at(':, :-1')).add(positions.apply(tf.range(0, 8, 1, 'int32')))
    for (const { norms, attention, widen, narrow } of blocks) {
      x = x.add(attention.apply(norms[0].apply(x)))
      x = x.add(narrow.apply(tf.gelu(widen.apply(norms[1].apply(x)))))
    }
    return tf.losses.sparseSoftmaxCrossEntropy(tokens.at(':, 1:'), head.apply(x))
  })
}
