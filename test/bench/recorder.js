// What the flight recorder costs: time against the same loop with no recorder, and memory over 100,000 steps.
// The recorded side runs as a cell does, instrumented, in a session. The other side is the same text as plain
// JavaScript, in a process that never had a recorder. They take turns, so that a busy machine slows both alike.
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { cpus } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { runInThisContext } from 'node:vm'

const MB = 2 ** 20
const ROUNDS = 11
const WARM_UP_ROUNDS = 2
const LONG_RUN_STEPS = 100_000
/** Lets one side's threads stop spinning before the other side is timed. */
const PAUSE_MS = 100
const MODELS = [
  { sizes: [784, 256, 128, 10], batch: 128, steps: 300, bar: 1.15 },
  { sizes: [2, 32, 32, 1], batch: 64, steps: 4000, bar: 1.5 },
]

function modelCode({ sizes, batch }, optimizer) {
  return `
tf.setSeed(1)
var sizes = ${JSON.stringify(sizes)}
var layers = sizes.slice(1).map((units, index) => ({
  w: tf.variable(tf.randomNormal([sizes[index], units], 0, 1 / Math.sqrt(sizes[index]))),
  b: tf.variable(tf.zeros([units])),
}))
var x = tf.randomNormal([${batch}, sizes[0]])
var y = tf.randomNormal([${batch}, sizes.at(-1)])
var optimizer = tf.train.${optimizer}(0.001)
function lossOf() {
  let h = x
  for (const { w, b } of layers.slice(0, -1)) h = h.matMul(w).add(b).relu()
  const prediction = h.matMul(layers.at(-1).w).add(layers.at(-1).b)
  return prediction.sub(y).square().mean()
}`
}

function loopCode(steps) {
  return `for (let step = 0; step < ${steps}; step++) globalThis.lastLoss = optimizer.minimize(lossOf, true).item()`
}

async function liveBytes() {
  for (let round = 0; round < 3; round++) {
    globalThis.gc()
    await sleep(10)
  }
  const { heapUsed, arrayBuffers } = process.memoryUsage()
  return heapUsed + arrayBuffers
}

/** Runs in a child process, and executes the code that it is sent. */
async function serve(side) {
  let execute = (code) => runInThisContext(code)
  let session, run
  if (side === 'plain') globalThis.tf = await import('../../dist/kernel/api/index.js')
  else {
    const { Session } = await import('../../dist/kernel/session/session.js')
    const { encodeMessage } = await import('../../dist/shared/protocol/codec.js')
    const emit = (event) => {
      encodeMessage(event)
      if (event.type === 'tape' && event.event.type === 'run') run = event.event.run
      if (event.output?.output_type === 'error') throw new Error(event.output.evalue)
    }
    session = new Session({ folder: process.cwd(), emit })
    let runs = 0
    execute = (code) => session.execute({ run: ++runs, source: 'cell', label: 'cell', code, executionCount: runs })
  }
  async function answer({ code, measuresMemory }) {
    const before = measuresMemory && (await liveBytes())
    const [start, cpuStart] = [performance.now(), process.cpuUsage()]
    await execute(code)
    const { user, system } = process.cpuUsage(cpuStart)
    const result = { wall: performance.now() - start, cpu: (user + system) / 1000, loss: globalThis.lastLoss }
    if (!measuresMemory) return result
    const held = (await liveBytes()) - before
    const { history } = session.recorder.answer({ type: 'training', run: run.id, maxRows: MB })
    const peak = process.resourceUsage().maxRSS * 1024
    return { held, peak, budget: run.budgetBytes, rows: history.step.length, tapes: run.recordings.length }
  }
  process.on('message', (request) => void answer(request).then((result) => process.send(result)))
  process.send('ready')
}

async function start(side, env = {}) {
  const options = { execArgv: ['--expose-gc'], env: { ...process.env, ...env } }
  const child = fork(fileURLToPath(import.meta.url), [`--serve=${side}`], options)
  child.on('exit', (status) => status && process.exit(status))
  await once(child, 'message')
  return {
    async execute(code, measuresMemory = false) {
      child.send({ code, measuresMemory })
      return (await once(child, 'message'))[0]
    },
    stop: () => child.kill(),
  }
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

function verdict(isMet) {
  if (!isMet) process.exitCode = 1
  return isMet ? 'met' : 'MISSED'
}

async function reportOverhead(model, optimizer) {
  const sides = await Promise.all([start('plain'), start('recorded')])
  for (const side of sides) await side.execute(modelCode(model, optimizer))
  const rounds = []
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    const pair = []
    for (const index of round % 2 === 0 ? [0, 1] : [1, 0]) {
      await sleep(PAUSE_MS)
      pair[index] = await sides[index].execute(loopCode(model.steps))
    }
    if (round >= 0) rounds.push(pair)
  }
  for (const side of sides) side.stop()
  const ratio = (clock) => median(rounds.map(([plain, recorded]) => recorded[clock] / plain[clock]))
  const perStep = (index) => ((1000 * median(rounds.map((pair) => pair[index].wall))) / model.steps).toFixed(0)
  const isSame = rounds.every(([plain, recorded]) => Number.isFinite(plain.loss) && plain.loss === recorded.loss)
  console.log(
    `${model.sizes.join('-')}, batch ${model.batch}, ${optimizer}: ${perStep(0)} µs a step, ${perStep(1)} µs recorded. ` +
      `${ratio('wall').toFixed(2)}× (CPU time ${ratio('cpu').toFixed(2)}×), bar ${model.bar}×: ` +
      `${verdict(ratio('wall') <= model.bar)}. Identical losses: ${verdict(isSame)}`,
  )
}

async function reportMemory(model, megabytes) {
  const side = await start('recorded', { TAPESCOPE_RECORDER_MB: String(megabytes) })
  await side.execute(modelCode(model, 'adam'))
  const { held, peak, budget, rows, tapes } = await side.execute(loopCode(LONG_RUN_STEPS), true)
  side.stop()
  console.log(
    `${model.sizes.join('-')}, ${LONG_RUN_STEPS} steps: ${(held / MB).toFixed(1)} MB held for ${tapes} tapes and ` +
      `${rows} rows of history, budget ${budget / MB} MB: ${verdict(held <= budget)}. ` +
      `The process peaked at ${(peak / MB).toFixed(0)} MB`,
  )
}

const side = process.argv.find((argument) => argument.startsWith('--serve='))
if (side !== undefined) await serve(side.slice('--serve='.length))
else {
  console.log(`${cpus()[0].model}, Node ${process.version}. Medians of ${ROUNDS} interleaved rounds.`)
  for (const model of MODELS) for (const optimizer of ['sgd', 'adam']) await reportOverhead(model, optimizer)
  if (!process.argv.includes('--quick')) for (const megabytes of [512, 8]) await reportMemory(MODELS[1], megabytes)
  // This one takes several minutes.
  if (process.argv.includes('--long')) await reportMemory(MODELS[0], 512)
}
