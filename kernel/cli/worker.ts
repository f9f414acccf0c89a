import { readFileSync } from 'node:fs'
import { becomeWorker, type WorkerOptions } from '../devices/tensorflow/cluster/worker.ts'
import { CommandError } from './command-error.ts'

function readCluster(path: string): unknown {
  try {
    const spec = JSON.parse(readFileSync(path, 'utf8').replace(/^\uFEFF/, '')) as { cluster?: object } | null
    // TensorFlow's TF_CONFIG has the same thing under the key "cluster".
    const isWrapped =
      typeof spec?.cluster === 'object' && Object.values(spec.cluster ?? {}).some((it) => typeof it === 'object')
    return isWrapped ? spec.cluster : spec
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    if (code === 'ENOENT') throw new CommandError(`There is no file named ${path}.`)
    throw new CommandError(`${path} cannot be read as JSON: ${message}.`)
  }
}

export async function worker(options: WorkerOptions & { cluster: string }): Promise<void> {
  await becomeWorker(readCluster(options.cluster), options)
}
