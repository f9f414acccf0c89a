import { BYTES_PER_ELEMENT, type DType, isDType } from '../../../shared/dtype.ts'
import { sizeOf } from '../../../shared/shape.ts'
import { Handle } from '../../runtime/handle.ts'
import type { Statistics } from '../../runtime/native/statistics.ts'
import type { Storage } from '../../runtime/storage.ts'
import { fetchElements, type Output } from './calls.ts'
import type { TensorFlowDevice } from './device.ts'
import { assertReadable, storageOf } from './elements.ts'
import type { Engine } from './engine.ts'
import { type Allocation, track } from './memory.ts'
import { distanceBetween, elementsOn, histogramOn, statisticsOn } from './summaries.ts'

/** Stands in for the widths that only TensorFlow knows, when memory is counted. */
const FOREIGN_ELEMENT_BYTES = 8
const LONGEST_SHOWN_TEXT = 200

/** Elements that TensorFlow holds in this machine's memory. Tools read them, which is quicker than asking for sums. */
export class TensorFlowHandle extends Handle {
  readonly allocation: Allocation
  /** The recorder asks for a scalar several times. */
  private scalar: Storage | undefined

  constructor(device: TensorFlowDevice, engine: Engine, { id, dtype, dims }: Output) {
    super(dtype as DType, sizeOf(dims))
    const bytes = this.length * (isDType(dtype) ? BYTES_PER_ELEMENT[dtype] : FOREIGN_ELEMENT_BYTES)
    this.allocation = { id, dtype, dims, bytes, device, engine }
    track(this, this.allocation)
  }

  override get byteLength(): number {
    return this.allocation.bytes
  }

  read(): Storage {
    assertReadable(this.dtype)
    return storageOf(fetchElements(this.allocation))
  }

  override peek(): Storage | undefined {
    if (!isDType(this.dtype)) return undefined
    return this.length === 1 ? (this.scalar ??= super.peek()) : super.peek()
  }

  override nearby(): Storage | undefined {
    return this.peek()
  }

  override summary(): string | undefined {
    const dtype: string = this.dtype
    if (isDType(dtype)) return undefined
    if (dtype !== 'string' || this.length !== 1) return '<held by TensorFlow>'
    const [text] = this.read() as unknown as (string | Uint8Array)[]
    if (typeof text !== 'string') return `<${text.length} bytes>`
    return JSON.stringify(text.length > LONGEST_SHOWN_TEXT ? `${text.slice(0, LONGEST_SHOWN_TEXT)}…` : text)
  }
}

/** Elements on a GPU or a worker. They are summarised there, and only the summary travels. */
export class DistantHandle extends TensorFlowHandle {
  private measured: Statistics | undefined

  override nearby(): undefined {
    return undefined
  }

  override statistics(): Statistics {
    return (this.measured ??= statisticsOn(this))
  }

  override histogram(low: number, high: number, bins: number): Float64Array {
    return histogramOn(this, low, high, bins)
  }

  override elementsAt(positions: readonly number[]): Float64Array {
    return elementsOn(this, positions)
  }

  override squaredDistanceTo(other: Handle): number {
    try {
      return other instanceof DistantHandle ? distanceBetween(this, other) : NaN
    } catch {
      return NaN
    }
  }
}
