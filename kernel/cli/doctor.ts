import { shortDeviceName } from '../../shared/device-name.ts'
import { findLibrary, INSTALL_ADVICE, isLibraryConfigured } from '../devices/tensorflow/library.ts'
import { findOrBuildAddon } from '../runtime/native/build.ts'

const LABEL_WIDTH = 17

function report(label: string, ...lines: string[]): void {
  console.log(label.padEnd(LABEL_WIDTH) + lines.join(`\n${' '.repeat(LABEL_WIDTH)}`))
}

/** Says whether the check passed. Each loads its own modules, so that a part that cannot load is reported like any other. */
async function check(label: string, examine: () => Promise<void>): Promise<boolean> {
  try {
    await examine()
    return true
  } catch (error) {
    report(label, `FAILED: ${(error as Error).message}`)
    process.exitCode = 1
    return false
  }
}

async function examineEngine(): Promise<void> {
  const { addon, engine } = await import('../runtime/native/addon.ts')
  report('Addon', process.env.TAPESCOPE_ADDON || findOrBuildAddon())
  report('Instruction set', `${engine.instructionSet} (this machine runs ${addon.instructionSets.join(', ')})`)
  report('Threads', String(engine.threads))
}

async function examineTensorFlow(): Promise<void> {
  if (!isLibraryConfigured()) {
    return report(
      'libtensorflow',
      "not found. It is optional, and adds TensorFlow's ops, GPUs and clusters.",
      INSTALL_ADVICE,
    )
  }
  const { localOrFailure } = await import('../devices/tensorflow/local.ts')
  const local = localOrFailure()
  if (local instanceof Error) throw local
  const tf = await import('../api/index.ts')
  for (const { name } of local.devices) {
    const square = tf.device(name, () => tf.matMul([[3]], [[3]]).item())
    if (square !== 9) throw new Error(`${shortDeviceName(name)} makes 3 × 3 ${square}.`)
  }
  report('libtensorflow', `${local.version}, with ${local.ops.size} ops`, findLibrary())
  const gpus = local.devices.filter(({ spec }) => spec.type === 'GPU').length
  const found = gpus > 0 ? String(gpus) : "none found. They need a CUDA build of libtensorflow, and NVIDIA's driver."
  report('GPUs', found, 'Tapescope has not been tested on a GPU.')
  const listening =
    process.platform === 'linux' ? 'only on the address that they are given' : 'on every interface, if a flag allows it'
  report('Clusters', `workers and clients listen ${listening}`)
}

/** The exit code is 1 if something that is needed, or was asked for, does not work. */
export async function doctor(): Promise<void> {
  report('Node', `${process.version}, on ${process.platform} ${process.arch}`)
  if (!(await check('Addon', examineEngine))) return
  await check('libtensorflow', examineTensorFlow)
  const { listDevices } = await import('../runtime/device-list.ts')
  report(
    'Devices',
    listDevices()
      .map(({ name }) => shortDeviceName(name))
      .join(', '),
  )
}
