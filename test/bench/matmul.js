// Times a 1024 × 1024 float32 matrix product beside PyTorch's. TAPESCOPE_TORCH_PYTHON names a Python that has PyTorch.
import { spawn, spawnSync } from 'node:child_process'
import { cpus } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { engine } from '../../dist/kernel/runtime/native/addon.js'
import { Kernel } from '../../dist/kernel/runtime/native/enums.js'
import { launch } from '../../dist/kernel/runtime/native/launch.js'
import { allocate } from '../../dist/kernel/runtime/storage.js'

const SIZE = 1024
const ROUNDS = 15
const PRODUCTS_PER_ROUND = 10
/** Lets one side's threads stop spinning before the other side is timed. */
const PAUSE_MS = 250

function matrix(storage) {
  return { dtype: 'float32', dims: [SIZE, SIZE], storage }
}

const [a, b] = [1, 2].map((seed) =>
  matrix(Float32Array.from({ length: SIZE * SIZE }, (_, i) => Math.sin(seed * i * i))),
)

/** Like PyTorch, each product gets a new result. */
function multiply() {
  const out = matrix(allocate('float32', SIZE * SIZE))
  launch(Kernel.MatMul, [a, b], [out], [0, 0])
  return out.storage
}

function timeRound() {
  const start = performance.now()
  for (let count = 0; count < PRODUCTS_PER_ROUND; count++) multiply()
  return (performance.now() - start) / PRODUCTS_PER_ROUND
}

async function startPyTorch() {
  const chosen = process.env.TAPESCOPE_TORCH_PYTHON
  const hasTorch = (python) => spawnSync(python, ['-c', 'import torch'], { stdio: 'ignore' }).status === 0
  const python = (chosen ? [chosen] : ['python3', 'python']).find(hasTorch)
  if (python === undefined && chosen) throw new Error(`TAPESCOPE_TORCH_PYTHON is ${chosen}, which cannot import torch.`)
  if (python === undefined) return undefined

  const script = join(import.meta.dirname, 'matmul_torch.py')
  const child = spawn(python, [script, SIZE, engine.threads, PRODUCTS_PER_ROUND].map(String), {
    stdio: ['pipe', 'pipe', 'inherit'],
  })
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  const read = async () => {
    const { value, done } = await lines.next()
    if (done) throw new Error('PyTorch stopped early.')
    return JSON.parse(value)
  }
  for (const values of [a.storage, b.storage, multiply()]) child.stdin.write(new Uint8Array(values.buffer))
  const { version, difference } = await read()
  if (!(difference < 1e-3)) throw new Error(`The products differ by ${difference}.`)
  const time = () => {
    child.stdin.write('\n')
    return read()
  }
  return { name: `PyTorch ${version}`, difference, time, stop: () => child.stdin.end() }
}

/** Prints the median, and returns it. */
function report(name, times) {
  const median = times.toSorted((x, y) => x - y)[times.length >> 1]
  const rate = (2 * SIZE ** 3) / median / 1e6
  const spread = `${Math.min(...times).toFixed(1)} to ${Math.max(...times).toFixed(1)}`
  console.log(`${name.padEnd(22)}${median.toFixed(2)} ms (${spread}), ${rate.toFixed(0)} GFLOP/s`)
  return median
}

console.log(`${SIZE}² float32 on ${cpus()[0]?.model}, ${engine.instructionSet}, ${engine.threads} threads`)
const peer = await startPyTorch()
const [ours, theirs] = [[], []]
for (let round = 0; round < ROUNDS; round++) {
  await sleep(PAUSE_MS)
  ours.push(timeRound())
  await sleep(PAUSE_MS)
  if (peer) theirs.push(await peer.time())
}
const ourTime = report('Tapescope', ours)
if (peer) {
  const ratio = report(peer.name, theirs) / ourTime
  console.log(
    `Speed: ${ratio.toFixed(2)}× PyTorch's. The products differ by at most ${peer.difference.toExponential(1)}.`,
  )
  peer.stop()
} else {
  console.log('PyTorch was skipped: set TAPESCOPE_TORCH_PYTHON to a Python that has it.')
}
