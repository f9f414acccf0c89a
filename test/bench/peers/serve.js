// One side of the comparison: `node serve.js tapescope` or `node serve.js tfjs`. It answers each line of JSON with one.
import { createInterface } from 'node:readline'
import { prepareCase } from '../sweep/ops.js'
import { workloadsFor } from './workloads.js'

async function loadTfjs() {
  const tf = await import('@tensorflow/tfjs')
  await import('@tensorflow/tfjs-backend-wasm')
  await tf.setBackend('wasm')
  return { tf, version: tf.version_core, wrap: (run) => () => tf.tidy(() => void run()) }
}

async function loadTapescope() {
  const { engine } = await import('../../../dist/kernel/runtime/native/addon.js')
  const version = `(${engine.instructionSet}, ${engine.threads} threads)`
  return { tf: await import('../../../dist/kernel/api/index.js'), version, wrap: (run) => run }
}

const { tf, version, wrap } = await (process.argv[2] === 'tfjs' ? loadTfjs() : loadTapescope())
const prepare = workloadsFor(tf)
let run

function answer({ workload, sweepCase, repeats }) {
  if (repeats === undefined) {
    const once = workload === undefined ? prepareCase(tf, sweepCase) : prepare(workload)
    once()
    run = wrap(once)
    return {
      check: once()
        .cast(sweepCase ? 'float64' : 'float32')
        .abs()
        .mean()
        .dataSync()[0],
    }
  }
  const start = performance.now()
  for (let count = 0; count < repeats; count++) run()
  return { seconds: (performance.now() - start) / 1000 }
}

console.log(JSON.stringify({ version }))
for await (const line of createInterface({ input: process.stdin })) {
  try {
    console.log(JSON.stringify(answer(JSON.parse(line))))
  } catch (error) {
    console.log(JSON.stringify({ error: error.message }))
  }
}
