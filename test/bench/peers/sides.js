// Starts each framework in a process of its own, and times them in turns so that a noisy machine slows all alike.
import { spawn } from 'node:child_process'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'

const here = (name) => join(import.meta.dirname, name)
const python = (variable) => process.env[variable] || (process.platform === 'win32' ? 'python' : 'python3')

const COMMANDS = {
  Tapescope: [process.execPath, here('serve.js'), 'tapescope'],
  PyTorch: [python('TAPESCOPE_TORCH_PYTHON'), here('workloads.py'), 'torch'],
  TensorFlow: [python('TAPESCOPE_TENSORFLOW_PYTHON'), here('workloads.py'), 'tensorflow'],
  'TF.js wasm': [process.execPath, here('serve.js'), 'tfjs'],
}

/** Gives undefined for a framework that is not installed. */
export async function startSide(name) {
  const [program, ...args] = COMMANDS[name]
  const stderr = name === 'Tapescope' ? 'inherit' : 'ignore'
  const child = spawn(program, args, { stdio: ['pipe', 'pipe', stderr], env: { ...process.env, NO_GCE_CHECK: 'true' } })
  child.on('error', () => {})
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  const read = async () => JSON.parse((await lines.next()).value ?? '{ "error": "it has stopped" }')
  const { version } = await read()
  if (version === undefined) return undefined
  const ask = (request) => (child.stdin.write(`${JSON.stringify(request)}\n`), read())
  return { name, version, ask, stop: () => child.stdin.end() }
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

/** Doubles the count until a round is long enough, which also warms the side up. */
async function repeatsFor(side, roundSeconds) {
  for (let repeats = 1; ; repeats *= 2) {
    const { seconds } = await side.ask({ repeats })
    if (seconds > roundSeconds / 2) return Math.ceil((repeats * roundSeconds) / seconds)
  }
}

/** The median seconds of one run of each side's prepared workload. The pause lets the last side's threads stop spinning. */
export async function timeInTurns(sides, { rounds, roundSeconds, pauseSeconds }) {
  const repeats = []
  for (const side of sides) repeats.push(await repeatsFor(side, roundSeconds))
  const times = sides.map(() => [])
  for (let round = 0; round < rounds; round++) {
    for (const [at, side] of sides.entries()) {
      await sleep(1000 * pauseSeconds)
      times[at].push((await side.ask({ repeats: repeats[at] })).seconds / repeats[at])
    }
  }
  return times.map(median)
}

export function formatSeconds(seconds) {
  const [factor, unit] = seconds < 1e-3 ? [1e6, 'µs'] : seconds < 1 ? [1e3, 'ms'] : [1, 's']
  return `${Number((seconds * factor).toPrecision(3))} ${unit}`
}
