/** TensorFlow's collectives among the devices of workers. */
import { randomInt } from 'node:crypto'
import { type DType, isFloat } from '../../../../shared/dtype.ts'
import { sameShape } from '../../../../shared/shape.ts'
import type { Collective, Device } from '../../../runtime/device.ts'
import { TapescopeError } from '../../../runtime/errors.ts'
import type { Attrs } from '../../../runtime/op.ts'
import type { Tensor } from '../../../runtime/tensor.ts'
import { type Argument, inputOf, performTogether } from '../device.ts'
import { numbers } from '../elements.ts'
import type { Engine } from '../engine.ts'
import type { TensorFlowHandle } from '../handle.ts'
import type { RemoteDevice } from './remote-device.ts'

/** What TensorFlow's collectives take on a CPU. */
const DTYPES: readonly DType[] = ['float32', 'float64', 'float16', 'int32', 'int64']
const MERGE_OPS = { sum: 'Add', mean: 'Add', max: 'Max', min: 'Min' }
const KEY_LIMIT = 2 ** 31 - 1

/**
 * Each group's key, or null once its collectives have failed. Each exchange needs a new instance key. Both are drawn at
 * random, because clients share workers.
 */
const groupKeys = new WeakMap<Engine, Map<string, number | null>>()
let instanceKey = randomInt(KEY_LIMIT)

interface Member {
  readonly op: string
  readonly inputs: readonly Argument[]
  readonly attrs: Attrs
}

function memberOf(exchange: Collective, rank: number, tensor: Argument, group: readonly Argument[]): Member {
  switch (exchange.kind) {
    case 'allReduce': {
      const attrs = { merge_op: MERGE_OPS[exchange.reduction], final_op: exchange.reduction === 'mean' ? 'Div' : 'Id' }
      return { op: 'CollectiveReduceV2', inputs: [tensor, ...group], attrs }
    }
    case 'allGather':
      return { op: 'CollectiveGatherV2', inputs: [tensor, ...group], attrs: {} }
    case 'broadcast':
      return rank === exchange.source
        ? { op: 'CollectiveBcastSendV2', inputs: [tensor, ...group], attrs: {} }
        : {
            op: 'CollectiveBcastRecvV2',
            inputs: [...group, numbers(inputOf(tensor).dims, 'int64')],
            attrs: { T: tensor.dtype },
          }
  }
}

/** A mismatch inside a collective would abort all later ones on those workers, so only what is sure to fit is sent. */
function fits(exchange: Collective, devices: readonly Device[], tensors: readonly Tensor[]): boolean {
  const [{ dtype, dims, size }] = tensors
  const names = devices.map(({ name }) => name)
  const isGroup =
    new Set(names).size === names.length && devices.every(({ spec }) => spec.type === devices[0].spec.type)
  if (names.length < 2 || !isGroup || !DTYPES.includes(dtype) || size === 0) return false
  if (!tensors.every((tensor) => tensor.dtype === dtype && sameShape(tensor.dims, dims))) return false
  // TensorFlow rounds a mean of integers towards zero, and ours rounds it down.
  if (exchange.kind === 'allReduce') return exchange.reduction !== 'mean' || isFloat(dtype)
  if (exchange.kind === 'broadcast') return true
  // TensorFlow joins along the first axis, in the order of the devices' names, which it compares as text.
  const isInOrder = names.every(
    (name, index) => index === 0 || (names[index - 1] < name && names[index - 1].length === name.length),
  )
  return exchange.axis === 0 && dims.length > 0 && isInOrder
}

function runMembers(
  exchange: Collective,
  devices: readonly RemoteDevice[],
  args: readonly Argument[],
  groupKey: number,
  limitMs?: number,
): TensorFlowHandle[] {
  instanceKey = (instanceKey % (KEY_LIMIT - 1)) + 1
  const group = [devices.length, groupKey, instanceKey].map((it) => numbers(it, 'int32'))
  const steps = devices.map((device, rank) => {
    const { op, inputs, attrs } = memberOf(exchange, rank, args[rank], group)
    return device.opStep(op, inputs, attrs)
  })
  return performTogether(steps, limitMs).map(([output]) => output)
}

/**
 * A real exchange may rightly take long, so a tiny one with a deadline first shows that the workers reach each other.
 * The deadline is ours: when the op's own `timeout_seconds` runs out, TensorFlow can use freed memory and crash the worker.
 */
function formGroup(devices: readonly RemoteDevice[]): number {
  const key = randomInt(1, KEY_LIMIT)
  const ones = devices.map(() => numbers([1], 'float32'))
  runMembers({ kind: 'allReduce', reduction: 'sum' }, devices, ones, key, devices[0].task.timeoutMs)
  return key
}

/**
 * Undefined leaves the exchange to copies and ops. Once one worker has been restarted, the others refuse every
 * collective until a client finds them with no other client, and training should outlive that.
 */
export function runCollective(
  exchange: Collective,
  devices: readonly RemoteDevice[],
  tensors: readonly Tensor[],
): Tensor[] | undefined {
  const engine = devices[0].task.engine()
  const keys = groupKeys.get(engine) ?? groupKeys.set(engine, new Map()).get(engine)!
  const members = devices.map(({ name }) => name).join()
  if (keys.get(members) === null || !fits(exchange, devices, tensors)) return undefined
  const args = devices.map((device, rank) => device.argumentOf(tensors[rank]))
  try {
    if (!keys.has(members)) keys.set(members, formGroup(devices))
    return runMembers(exchange, devices, args, keys.get(members)!).map((it, rank) => devices[rank].tensorOf(it))
  } catch (error) {
    if (!(error instanceof TapescopeError) || error.code === 'RESOURCE_EXHAUSTED') throw error
    for (const device of devices) device.assertAlive()
    keys.set(members, null)
    console.warn(
      "TensorFlow's collectives no longer work on these workers, so copies take their place. If a worker was restarted, " +
        `close the other clients and call cluster.update(), or restart all the workers. The cause: ${error.message}`,
    )
    return undefined
  }
}
