import { BYTES_PER_ELEMENT, type DType } from '../../shared/dtype.ts'
import type { Shape } from '../../shared/shape.ts'
import type { Operand } from './native/launch.ts'
import type { Statistics } from './native/statistics.ts'
import type { Storage } from './storage.ts'
import type { Tensor } from './tensor.ts'

/** What holds a tensor's elements. Views, variables and the recorder share it by reference. */
export type Contents = Storage | Handle

/** A block of memory that several tensors may keep alive together. */
export interface Memory {
  readonly byteLength: number
}

/** When a queued op ran, on `performance.now()`'s clock. Until it is over, `start` is when it was queued. */
export interface Timing {
  state: 'queued' | 'done' | 'failed' | 'discarded'
  start: number
  end: number
}

/**
 * Stands for elements that are not in host memory, or are not computed yet. Only `read` must be written. The rest is
 * for tools that look at tensors on their own account, such as the recorder, and so must not throw.
 */
export abstract class Handle {
  readonly dtype: DType
  /** The number of elements. */
  readonly length: number

  constructor(dtype: DType, length: number) {
    this.dtype = dtype
    this.length = length
  }

  get byteLength(): number {
    return this.length * BYTES_PER_ELEMENT[this.dtype]
  }

  /** What a holder of this keeps alive. */
  get memory(): Memory {
    return this
  }

  /** The elements in host memory. It waits or copies, each time, and throws if they are not to be had. */
  abstract read(): Storage

  /** The elements for a viewer that asked for them, or undefined where `read` would throw. */
  peek(): Storage | undefined {
    try {
      return this.read()
    } catch {
      return undefined
    }
  }

  /** Like `peek`, but only if no copy between devices is needed. */
  nearby(): Storage | undefined {
    return undefined
  }

  /** Waits until the elements are computed, wherever they are, and throws if that failed. */
  settle?(): void
  /** Settles once `read` would not have to wait. */
  ready?(): Promise<void>
  /** When the op that makes the elements ran, if that was on another thread. It never blocks. */
  timing?(): Timing
  /** Summarises the elements where they lie. Without it, or if it throws, they are summarised from `peek`. */
  statistics?(): Statistics
  histogram?(low: number, high: number, bins: number): Float64Array
  /** The elements at a few flat positions, where reading all of them would be costly. */
  elementsAt?(positions: readonly number[]): Float64Array
  /** The sum of the squares of the differences from another handle's elements, or NaN if it is not to be had. */
  squaredDistanceTo?(other: Handle): number
  /** The values as `Tensor.summary` gives them, unless they are to be read for that. */
  summary?(): string | undefined
  /** The shape as users see it, from the one that the tensor was made with. It throws if there is none. */
  shape?(dims: Shape): (number | null)[]
  /** The tensors that a parallel tensor is made of. */
  declare readonly components?: readonly Tensor[]
}

export function isHandle(contents: Contents): contents is Handle {
  // The first test is the fast one.
  return !ArrayBuffer.isView(contents) && contents instanceof Handle
}

/** What holds an operand's elements. Unlike `storage`, asking never waits or copies. */
export function contentsOf(operand: Operand): Contents {
  return operand.contents ?? operand.storage
}

/** A small tensor keeps the whole slab that it was cut from. */
export function memoryOf(contents: Contents): Memory {
  return isHandle(contents) ? contents.memory : contents.buffer
}

/** Adds the memory that contents keep alive, which for a parallel tensor is that of its components. */
export function collectMemory(contents: Contents, into: Set<Memory>): void {
  if (!isHandle(contents) || contents.components === undefined) into.add(memoryOf(contents))
  else for (const component of contents.components) collectMemory(component.contents, into)
}

/** Presents contents as an operand, and reads them only if its `storage` is asked for. */
export function operandOf(dtype: DType, dims: Shape, contents: Contents): Operand {
  if (!isHandle(contents)) return { dtype, dims, storage: contents }
  return {
    dtype,
    dims,
    contents,
    get storage() {
      return contents.read()
    },
  }
}
