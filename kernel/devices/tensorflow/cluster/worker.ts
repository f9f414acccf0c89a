import { spawnSync } from 'node:child_process'
import { invalid } from '../../../runtime/errors.ts'
import { environmentFor, findLibrary } from '../library.ts'
import { link } from '../link.ts'
import { planListening } from './listening.ts'
import { encodeServer, formatAddress, parseClusterSpec } from './spec.ts'

export interface WorkerOptions {
  readonly job: string
  readonly task: number
  readonly listenEverywhere?: boolean
}

/**
 * Turns this process into a TensorFlow server. It keeps its process id, so whatever signal the worker is sent reaches
 * the server itself. On Windows the server is a child instead.
 */
export async function becomeWorker(
  cluster: unknown,
  { job, task, listenEverywhere = false }: WorkerOptions,
): Promise<never> {
  const tasks = parseClusterSpec(cluster)
  const self = tasks.find((it) => it.job === job && it.index === task)
  if (self === undefined) {
    const known = tasks.map((it) => `--job ${it.job} --task ${it.index}`).join(', ')
    throw invalid(`The cluster has no task ${task} in a job ${JSON.stringify(job)}. It has ${known}.`)
  }
  const library = findLibrary()
  const { hostProgram, replaceProcess } = link()
  const { ip, port } = await planListening(self, listenEverywhere, '--listen-everywhere')
  const where = ip === '' ? `port ${port} of every interface` : formatAddress({ host: ip, port })
  const ready = `Worker /job:${job}/task:${task} is listening on ${where}, without authentication. Ctrl-C stops it.`
  const args = [library, Buffer.from(encodeServer(tasks, self)).toString('hex'), ip, ready]
  const env = environmentFor(library)
  const assignments = Object.entries(env).map(([name, value]) => `${name}=${value}`)
  replaceProcess?.(hostProgram, [hostProgram, ...args], assignments)
  process.exit(spawnSync(hostProgram, args, { env, stdio: 'inherit' }).status ?? 1)
}
