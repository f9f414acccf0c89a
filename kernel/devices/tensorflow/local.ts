/** TensorFlow on this machine: TF_CPU:0 and the GPUs. It starts when one of them, or one of its ops, is first wanted. */
import { addDevice } from '../../runtime/device-list.ts'
import { type DeviceSpec, HOST_ADDRESS, parseDeviceSpec } from '../../runtime/device-spec.ts'
import { TapescopeError } from '../../runtime/errors.ts'
import type { Task } from './calls.ts'
import { TensorFlowDevice } from './device.ts'
import { Engine } from './engine.ts'
import { INSTALL_ADVICE, isLibraryConfigured } from './library.ts'
import { baseConfig, type OpDef } from './protos.ts'

export interface Local {
  readonly version: string
  readonly ops: ReadonlyMap<string, OpDef>
  /** TF_CPU:0 comes first. */
  readonly devices: readonly TensorFlowDevice[]
}

// Many ops have no GPU kernel for some dtype, and TensorFlow then runs them on its CPU.
const startEngine = (): Engine => new Engine({ ...baseConfig(), allowSoftPlacement: true })

/** After a crash the next op starts a new process. */
class LocalTask implements Task {
  private current: Engine = startEngine()

  engine(): Engine {
    if (this.current.host.endedBecause !== undefined) this.current = startEngine()
    return this.current
  }

  explain(error: TapescopeError): TapescopeError | undefined {
    if (this.current.host.endedBecause === undefined) return undefined
    const loss = 'The tensors on TF_CPU and the GPUs are lost; all others are safe. The next op starts it again.'
    return new TapescopeError('ABORTED', `${error.message} ${loss}`)
  }

  describeLoss(engine: Engine): string {
    return `The tensor was lost when ${engine.host.endedBecause}. Make it again.`
  }
}

function start(): Local {
  const task = new LocalTask()
  const devices = task
    .engine()
    .deviceNames()
    .map((name) => {
      const { type, index } = parseDeviceSpec(name) as Required<DeviceSpec>
      return new TensorFlowDevice({ ...HOST_ADDRESS, type: type === 'CPU' ? 'TF_CPU' : type, index }, name, task)
    })
  devices.sort((a, b) => Number(b.spec.type === 'TF_CPU') - Number(a.spec.type === 'TF_CPU'))
  devices.forEach(addDevice)
  const { version, ops } = task.engine()
  return { version, ops, devices }
}

let outcome: Local | TapescopeError | undefined

/** Starts it if need be. A failure is final, because the next try would take as long and end the same. */
export function localOrFailure(): Local | TapescopeError {
  try {
    return (outcome ??= start())
  } catch (error) {
    if (!(error instanceof TapescopeError)) throw error
    return isLibraryConfigured() ? (outcome = error) : error
  }
}

let hasWarned = false

/** Undefined without the library. If it was asked for and does not load, that is said once, and the rest carries on. */
export function localIfAvailable(): Local | undefined {
  if (outcome === undefined && !isLibraryConfigured()) return undefined
  const local = localOrFailure()
  if (!(local instanceof TapescopeError)) return local
  if (!hasWarned) console.warn(`Tapescope goes on without TensorFlow. ${local.message}`)
  hasWarned = true
  return undefined
}

/** How to get what only TensorFlow has, or undefined if it is running. */
export function absenceAdvice(): string | undefined {
  if (outcome instanceof TapescopeError) return `${outcome.message} "tapescope doctor" says more.`
  return outcome === undefined ? `${INSTALL_ADVICE} "tapescope doctor" checks it.` : undefined
}
