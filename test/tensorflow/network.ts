/** Machines for the cluster tests: network namespaces that reach each other and nothing else. They need no privileges. */
import { type ChildProcess, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { BIN, NO_LIBRARY, PACKAGE, ROOT } from './support.ts'

const NEW_NETWORK = ['unshare', '--map-root-user', '--net']

function whyNoNamespaces() {
  const probe = 'ip link add near type veth peer name far && ss -V && nsenter -V'
  const { status, stderr, error } = spawnSync(NEW_NETWORK[0], [...NEW_NETWORK.slice(1), 'sh', '-c', probe])
  return status !== 0 && `network namespaces cannot be made here: ${String(error?.message ?? stderr).trim()}`
}

export const NO_NAMESPACES = NO_LIBRARY || whyNoNamespaces()

const children = new Set<ChildProcess>()
let folder: string | undefined

export async function kill(child) {
  if (!children.has(child)) return
  const exit = once(child, 'exit')
  child.kill('SIGKILL')
  await exit
}

export async function killAll() {
  await Promise.all([...children].map(kill))
  if (folder !== undefined) rmSync(folder, { recursive: true })
  folder = undefined
}

function launch([program, ...args]: string[], stdio: any[] = ['pipe', 'pipe', 'pipe']) {
  const env = { ...process.env, NO_GCE_CHECK: 'true' }
  const child = Object.assign(spawn(program, args, { cwd: ROOT, env, stdio, serialization: 'advanced' }), {
    output: '',
  })
  children.add(child.on('exit', () => children.delete(child)))
  for (const stream of [child.stdout!, child.stderr!]) stream.on('data', (text) => (child.output += text))
  return child
}

/** The child, once it has printed something, or an error with all that it said if it ends first. */
function ready(child: ReturnType<typeof launch>): Promise<typeof child> {
  return new Promise((resolve, reject) => {
    child.stdout!.once('data', () => resolve(child))
    child.once('close', (code) => reject(new Error(`Exit code ${code}: ${child.output}`)))
  })
}

// It runs each function that it is sent, and answers with the result or the error.
const CLIENT = `
  import * as tf from ${JSON.stringify(PACKAGE)}
  const on = (task, body) => tf.device('/job:worker/task:' + task, body)
  const load = (path) => import(new URL('../../' + path, ${JSON.stringify(PACKAGE)}))
  const scope = { tf, on, load }
  process.on('message', async ({ source, argument }) => {
    try {
      process.send({ value: await (0, eval)(source)(scope, argument) })
    } catch ({ code, message }) {
      process.send({ error: { code, message } })
    }
  })`

export class Machine {
  /** The process that holds the namespace open. The machine that runs the tests has none. */
  private readonly pid: string | undefined

  constructor(holder?: ChildProcess) {
    this.pid = holder && String(holder.pid)
  }

  /** With a neighbour, the two are joined by a cable named "wire", and it is 10.7.0.1 and the new one 10.7.0.2. */
  static async create(neighbour?: Machine) {
    const prefix = neighbour?.inside(['unshare', '--net']) ?? NEW_NETWORK
    const machine = new Machine(await ready(launch([...prefix, 'sh', '-c', 'ip link set lo up && echo && exec cat'])))
    neighbour?.shell(`ip link add wire type veth peer name wire netns ${machine.pid}`)
    for (const [index, end] of neighbour ? [neighbour, machine].entries() : []) {
      end.shell(`ip address add 10.7.0.${index + 1}/24 dev wire && ip link set wire up`)
    }
    return machine
  }

  inside(command: string[]) {
    if (this.pid === undefined) return command
    return ['nsenter', '--target', this.pid, '--user', '--net', '--preserve-credentials', ...command]
  }

  shell(script: string) {
    const [program, ...args] = this.inside(['sh', '-c', script])
    const { status, stdout, stderr } = spawnSync(program, args, { encoding: 'utf8' })
    if (status !== 0) throw new Error(`${script}: ${stderr}`)
    return stdout
  }

  /** Every address that a TCP socket listens on. */
  listeners() {
    const rows = this.shell('ss --no-header --listening --tcp --numeric').split('\n').filter(Boolean)
    return rows.map((row) => row.split(/\s+/)[3]).sort()
  }

  /** The bytes that have crossed the cable, either way. */
  bytesOnWire() {
    const [{ stats64 }] = JSON.parse(this.shell('ip -json -statistics link show wire'))
    return stats64.rx.bytes + stats64.tx.bytes
  }

  start(command: string[]) {
    return ready(launch(this.inside(command)))
  }

  startWorker(spec, task: number, ...flags: string[]) {
    folder ??= mkdtempSync(join(tmpdir(), 'tapescope-cluster-'))
    const path = join(folder, `${crypto.randomUUID()}.json`)
    writeFileSync(path, JSON.stringify(spec))
    return this.start([
      process.execPath,
      BIN,
      'worker',
      '--cluster',
      path,
      '--job',
      'worker',
      '--task',
      `${task}`,
      ...flags,
    ])
  }

  /** A Node process with the package. The functions that it runs share one object, which starts as `{ tf, on, load }`. */
  startClient() {
    const command = this.inside([process.execPath, '--input-type=module', '--eval', CLIENT])
    const child = launch(command, ['ignore', 'pipe', 'pipe', 'ipc'])
    const died = once(child, 'close').then(() => [{ error: { message: `The client died: ${child.output}` } }])
    const run = async (body: (scope: any, argument: any) => unknown, argument?: unknown) => {
      child.send({ source: `(${String(body)})`, argument })
      const [{ value, error }] = await Promise.race([once(child, 'message'), died])
      if (error !== undefined) throw Object.assign(new Error(error.message), error)
      return value
    }
    const connect = (worker, options = {}) =>
      run(
        async (it, given) => (it.cluster = await it.tf.connectCluster(...given)).devices,
        [{ worker }, { timeoutMs: 60_000, ...options }],
      )
    /** What an all-reduce of ones gives on each worker. */
    const allReduce = () =>
      run(({ tf, cluster: { devices } }) => {
        const pd = new tf.ParallelDevice(devices)
        const parts = pd.pack(devices.map(() => tf.ones([99])))
        return pd.unpack(tf.device(pd.name, () => tf.collective.allReduce(parts, 'sum'))).map((it) => it.dataSync()[0])
      })
    return { child, run, connect, allReduce }
  }
}

export async function freeLoopbackAddresses(count: number) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'))
  await Promise.all(servers.map((server) => once(server, 'listening')))
  const addresses = servers.map((server) => `127.0.0.1:${(server.address() as AddressInfo).port}`)
  await Promise.all(servers.map((server) => once(server.close(), 'close')))
  return addresses
}

/** A machine for the client, one for the workers, and addresses there. Without namespaces both are this one's loopback. */
export async function createNetwork(workerCount: number) {
  if (NO_NAMESPACES) {
    return { near: new Machine(), far: new Machine(), addresses: await freeLoopbackAddresses(workerCount) }
  }
  const near = await Machine.create()
  const addresses = Array.from({ length: workerCount }, (_, task) => `10.7.0.2:${2222 + task}`)
  return { near, far: await Machine.create(near), addresses }
}
