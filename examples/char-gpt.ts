// A two-block GPT that learns a text one character at a time, and then writes more of it.
//
//   npx tapescope run examples/char-gpt.ts
//
// Set TEXT to the path or URL of a text of your own. The default is the manual of the build tool GYP (by Google,
// under the BSD licence), which npm installs with Tapescope as part of node-gyp.
import { createRequire } from 'node:module'
import * as tf from 'tapescope'

const CONTEXT = 32
const WIDTH = 64
const HEADS = 4
const BATCH_SIZE = 32
const STEPS = 1200
const WARM_UP_STEPS = 50
const PEAK_RATE = 0.01

async function readManual(): Promise<string> {
  const { resolve } = createRequire(import.meta.url)
  const pages = ['UserDocumentation', 'LanguageSpecification', 'Testing', 'InputFormatReference']
  const texts = await Promise.all(pages.map((page) => tf.io.readText(resolve(`node-gyp/gyp/docs/${page}.md`))))
  return texts.join('\n').replace(/ +/g, ' ')
}

tf.setSeed(1)
const text = Array.from(process.env.TEXT ? await tf.io.readText(process.env.TEXT) : await readManual())
if (text.length < 100 * CONTEXT) throw new Error(`The text needs ${100 * CONTEXT} characters, but has ${text.length}.`)
const alphabet = [...new Set(text)].sort()
const codes = new Map(alphabet.map((character, code) => [character, code]))
const tokens = tf.tensor1d(Int32Array.from(text, (character) => codes.get(character)!))

class Block extends tf.layers.Layer {
  readonly attentionNorm = tf.layers.layerNormalization()
  readonly attention = tf.layers.multiHeadAttention({ numHeads: HEADS, keyDim: WIDTH / HEADS, causal: true })
  readonly mixerNorm = tf.layers.layerNormalization()
  readonly widen = tf.layers.dense({ units: 4 * WIDTH, activation: 'relu' })
  readonly narrow = tf.layers.dense({ units: WIDTH })

  call(x: tf.Tensor): tf.Tensor {
    const attended = x.add(this.attention.apply(this.attentionNorm.apply(x)))
    return attended.add(this.narrow.apply(this.widen.apply(this.mixerNorm.apply(attended))))
  }
}

class Gpt extends tf.layers.Layer {
  readonly characters = tf.layers.embedding({ inputDim: alphabet.length, outputDim: WIDTH })
  readonly positions = tf.layers.embedding({ inputDim: CONTEXT, outputDim: WIDTH })
  readonly blocks = [new Block(), new Block()]
  readonly norm = tf.layers.layerNormalization()
  readonly head = tf.layers.dense({ units: alphabet.length })

  /** From [batch, time] characters to the logits of the character after each. */
  call(input: tf.Tensor): tf.Tensor {
    let x = this.characters.apply(input).add(this.positions.apply(tf.range(0, input.shape[1], 1, 'int32')))
    for (const block of this.blocks) x = block.apply(x)
    return this.head.apply(this.norm.apply(x))
  }
}

const model = new Gpt()

/** The mean loss, in nats a character, on the windows of the text that begin at `starts`. */
function lossAt(starts: number[]): tf.Tensor {
  const offsets = tf.range(0, CONTEXT + 1, 1, 'int32')
  const windows = tokens.gather(tf.tensor1d(starts, 'int32').expandDims(1).add(offsets))
  return tf.losses.sparseSoftmaxCrossEntropy(windows.at(':, 1:'), model.apply(windows.at(':, :-1')))
}

// The last tenth of the text is held out, and no training window reaches into it.
const boundary = Math.floor(0.9 * text.length)
const trainingStarts = Array.from({ length: boundary - CONTEXT }, (_, start) => start)
const validationBatches = Math.min(20, Math.ceil((text.length - boundary) / CONTEXT / BATCH_SIZE))

function validationLoss(): number {
  const spacing = (text.length - CONTEXT - boundary) / (validationBatches * BATCH_SIZE)
  let total = 0
  for (let batch = 0; batch < validationBatches; batch++) {
    const starts = Array.from(
      { length: BATCH_SIZE },
      (_, row) => boundary + Math.floor((batch * BATCH_SIZE + row) * spacing),
    )
    total += lossAt(starts).item()
  }
  return total / validationBatches
}

/** A linear warm-up, and then half a cosine down to zero. */
function learningRate(step: number): number {
  return (PEAK_RATE * Math.min(1, step / WARM_UP_STEPS) * (1 + Math.cos((Math.PI * step) / STEPS))) / 2
}

console.log(`${text.length} characters of ${alphabet.length} kinds. Validation loss ${validationLoss().toFixed(3)}`)
console.log(`${model.countParams()} parameters`)

const optimizer = tf.train.adamw({ weightDecay: 0.1, beta2: 0.99, exclude: ['bias', 'gamma', 'beta'] })
const batchesPerEpoch = Math.floor(trainingStarts.length / BATCH_SIZE)
for (let step = 1; step <= STEPS; step++) {
  const batch = (step - 1) % batchesPerEpoch
  if (batch === 0) tf.util.shuffle(trainingStarts)
  const starts = trainingStarts.slice(batch * BATCH_SIZE, (batch + 1) * BATCH_SIZE)
  optimizer.learningRate = learningRate(step)
  const loss = optimizer.minimize(() => lossAt(starts), true, model.trainableWeights)
  if (step % 200 === 0) {
    console.log(`Step ${step}: batch loss ${loss.item().toFixed(3)}, validation loss ${validationLoss().toFixed(3)}`)
  }
}

const TEMPERATURE = 0.7
const written = text.slice(boundary, boundary + CONTEXT).map((character) => codes.get(character)!)
while (written.length < 400) {
  const logits = model.apply(tf.tensor2d([written.slice(-CONTEXT)], undefined, 'int32')).at('0, -1')
  written.push(tf.multinomial(logits.div(TEMPERATURE), 1).item())
}
// A text may hold control characters, which a terminal would obey.
console.log(`\n${written.map((code) => alphabet[code].replace(/[^\P{Cc}\n\t]/u, ' ')).join('')}`)
