/**
 * Frees TensorFlow's tensors once JS has dropped them. V8 knows nothing of their size, and finalizers wait for the event
 * loop, so after every so many bytes this collects by itself and looks for handles that are gone.
 */
import type { Shape } from '../../../shared/shape.ts'
import { collectGarbage } from '../../runtime/garbage.ts'
import type { TensorFlowDevice } from './device.ts'
import type { Engine } from './engine.ts'
import { link } from './link.ts'
import { Command, Request } from './message.ts'

/** A tensor that TensorFlow holds for us. */
export interface Allocation {
  readonly id: number
  readonly dtype: string
  readonly dims: Shape
  readonly bytes: number
  readonly device: TensorFlowDevice
  /** It changes when the tensor is carried over to a new connection. */
  engine: Engine
}

/** What a tensor costs besides its elements. Counting it bounds the number of small ones too. */
const OVERHEAD_BYTES = 2048
const BYTES_BETWEEN_SWEEPS = 16 * 2 ** 20
/** What survives two quick collections needs a full one, which comes when the total has grown by half and by this. */
const BYTES_BETWEEN_FULL_SWEEPS = 64 * 2 ** 20
const IDLE_SWEEP_MS = 5000

const allocations = new Map<number, Allocation>()
let nextId = 1
let liveBytes = 0
let nextSweepAt = BYTES_BETWEEN_SWEEPS
let nextFullSweepAt = BYTES_BETWEEN_FULL_SWEEPS
let idleTimer: NodeJS.Timeout | undefined

/** The first of `count` ids that no engine has seen. */
export function reserveIds(count: number): number {
  return (nextId += count) - count
}

/** The allocation is freed some time after `owner` is collected. */
export function track(owner: object, allocation: Allocation): void {
  link().watch(owner, allocation.id)
  allocations.set(allocation.id, allocation)
  liveBytes += allocation.bytes + OVERHEAD_BYTES
  allocation.device.heldBytes += allocation.bytes
  idleTimer ??= setInterval(releaseCollected, IDLE_SWEEP_MS).unref()
}

export function release(engine: Engine, ids: readonly number[]): void {
  engine.host.tell(new Request(Command.Release).numbers(ids))
}

function releaseCollected(): void {
  const byEngine = new Map<Engine, number[]>()
  for (const id of link().takeCollected()) {
    const { engine, device, bytes } = allocations.get(id)!
    allocations.delete(id)
    liveBytes -= bytes + OVERHEAD_BYTES
    device.heldBytes -= bytes
    ;(byEngine.get(engine) ?? byEngine.set(engine, []).get(engine)!).push(id)
  }
  for (const [engine, ids] of byEngine) release(engine, ids)
  // A sweep visits every live tensor, so with many of them it must come less often.
  nextSweepAt = liveBytes + Math.max(BYTES_BETWEEN_SWEEPS, (allocations.size * OVERHEAD_BYTES) / 2)
  nextFullSweepAt = Math.min(nextFullSweepAt, fullSweepLimit())
}

function fullSweepLimit(): number {
  return liveBytes + Math.max(BYTES_BETWEEN_FULL_SWEEPS, liveBytes / 2)
}

export function sweepFully(): void {
  collectGarbage('major')
  releaseCollected()
  nextFullSweepAt = fullSweepLimit()
}

export function sweepIfDue(): void {
  if (liveBytes < nextSweepAt) return
  collectGarbage('minor')
  releaseCollected()
  if (liveBytes >= nextFullSweepAt) sweepFully()
}

/** What JS can still reach in an engine. */
export function liveAllocations(engine: Engine): Allocation[] {
  sweepFully()
  return [...allocations.values()].filter((allocation) => allocation.engine === engine)
}
