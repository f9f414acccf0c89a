// Tapescope as a library beside PyTorch, TensorFlow and TensorFlow.js. Arguments choose workloads by name.
// It exits with 1 if the results disagree or a ratio misses its bar.
import { cpus } from 'node:os'
import { formatSeconds, startSide, timeInTurns } from './peers/sides.js'

/** The bar is how many times faster Tapescope is to be than the faster of PyTorch and TensorFlow. */
const WORKLOADS = {
  scalarAdd: ['add two scalars', 4],
  scalarChain: ['step: chain of 400 scalar ops', 5],
  smallMlp: ['step: MLP 2-32-32-1', 3],
  rnn: ['step: RNN, 50 steps', 2],
  largeMlp: ['step: MLP 784-256-128-10', 1],
  cnn: ['step: CNN', 1],
  transformer: ['step: transformer block', 1],
  matmul: ['matmul 1024²', 0.9],
  tanh: ['tanh of 1M', 0.8],
  sum: ['sum of 1M', 0.9],
  add: ['add of 1M', 0.4],
}
const NAMES = ['Tapescope', 'PyTorch', 'TensorFlow', 'TF.js wasm']
const BAR_SETTERS = ['PyTorch', 'TensorFlow']
const TURNS = { rounds: 7, roundSeconds: 0.2, pauseSeconds: 0.1 }
const TOLERANCE = 1e-3

const row = (title, cells) => console.log(title.padEnd(32) + cells.map((cell) => cell.padStart(12)).join(''))

async function compare(sides, workload) {
  const [title, bar] = WORKLOADS[workload]
  const answers = []
  for (const side of sides) answers.push(await side.ask({ workload }))
  if (answers[0].error) throw new Error(`${title}: ${answers[0].error}`)
  // TensorFlow.js's wasm backend lacks some gradients.
  const able = sides.filter((_, at) => answers[at].error === undefined)
  const times = await timeInTurns(able, TURNS)
  const ratio = Math.min(...times.filter((_, at) => BAR_SETTERS.includes(able[at].name))) / times[0]
  const verdict = ratio === Infinity ? [] : [`${ratio.toFixed(2)}×`, `${bar}× ${ratio >= bar ? 'met' : 'MISSED'}`]
  row(title, [
    ...sides.map((side) => (able.includes(side) ? formatSeconds(times[able.indexOf(side)]) : 'cannot')),
    ...verdict,
  ])
  if (ratio < bar) process.exitCode = 1
  answers.forEach(({ check, error }, at) => {
    if (error !== undefined || Math.abs(check / answers[0].check - 1) < TOLERANCE) return
    console.log(`  ${sides[at].name} DISAGREES: ${check}, against ${answers[0].check}`)
    process.exitCode = 1
  })
}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(WORKLOADS)
if (!chosen.every((name) => name in WORKLOADS))
  throw new Error(`The workloads are ${Object.keys(WORKLOADS).join(', ')}.`)
const started = await Promise.all(NAMES.map(startSide))
const sides = started.filter(Boolean)
console.log(
  `${cpus()[0]?.model}, Node ${process.version}. ${sides.map((it) => `${it.name} ${it.version}`).join(', ')}.`,
)
NAMES.forEach((name, at) => started[at] ?? console.log(`${name} was not found, and is skipped.`))
row('', [...sides.map(({ name }) => name), 'ratio', 'bar'])
for (const workload of chosen) await compare(sides, workload)
for (const side of sides) side.stop()
