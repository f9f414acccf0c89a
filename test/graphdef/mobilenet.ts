// Compares MobileNetV2 with TensorFlow's answers. Run it in the folder that `freeze.py DIR DTYPE` wrote:
//   tapescope run test/graphdef/mobilenet.ts
import { readFile } from 'node:fs/promises'
import * as tf from 'tapescope'

const { x, y, dy, ...expected } = await tf.io.readNpz('mobilenet.npz')
const model = tf.importGraphDef(await readFile('mobilenet.pb'), { trainable: true })
const tape = new tf.GradientTape()
tape.watch(x)
const [output] = tape.record(() => model.run({ x }))
const sources = { dx: x, ...Object.fromEntries(model.variables.map((variable) => [`d:${variable.name}`, variable])) }
const gradients = tape.gradient(output, sources, { outputGradients: dy })

const distance = (ours, theirs) => ours.sub(theirs).norm().item() / theirs.norm().item()
const largest = Math.max(...Object.entries(gradients).map(([key, gradient]) => distance(gradient, expected[key])))
console.log(`${model.nodes.length} nodes and ${model.variables.length} variables, in ${x.dtype}.`)
console.log(
  `Relative distance from TensorFlow: ${distance(output, y)} for the output, ${largest} for the worst gradient.`,
)
