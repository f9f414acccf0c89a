import { shortDeviceName } from '../../../shared/device-name.ts'
import { formatShape, type Shape } from '../../../shared/shape.ts'
import type { Device } from '../../runtime/device.ts'
import { TapescopeError } from '../../runtime/errors.ts'
import { Handle, isHandle } from '../../runtime/handle.ts'
import { histogramOf, type Statistics, statisticsOf } from '../../runtime/native/statistics.ts'
import type { Storage } from '../../runtime/storage.ts'
import { summaryOrFailure } from '../../runtime/summary.ts'
import { Tensor } from '../../runtime/tensor.ts'

function merged(a: Statistics, b: Statistics): Statistics {
  return {
    min: Math.min(a.min, b.min),
    max: Math.max(a.max, b.max),
    sum: a.sum + b.sum,
    sumOfSquares: a.sumOfSquares + b.sumOfSquares,
    zeros: a.zeros + b.zeros,
    nans: a.nans + b.nans,
    infinities: a.infinities + b.infinities,
  }
}

/** A tensor on each component of a parallel device. Its length and statistics cover them all. */
class ParallelHandle extends Handle {
  override readonly components: readonly Tensor[]

  constructor(components: readonly Tensor[]) {
    super(
      components[0].dtype,
      components.reduce((total, { contents }) => total + contents.length, 0),
    )
    this.components = components
  }

  read(): Storage {
    if (this.components.length === 1) return this.components[0].storage
    throw new TapescopeError(
      'UNIMPLEMENTED',
      `A parallel tensor has a value on each of ${this.components.length} components, so it cannot be read or copied ` +
        "off as one. Use the parallel device's unpack(t), and take one of the results.",
    )
  }

  override peek(): Storage | undefined {
    if (this.components.length > 1) return undefined
    const { contents } = this.components[0]
    return isHandle(contents) ? contents.peek() : contents
  }

  override settle(): void {
    for (const { contents } of this.components) if (isHandle(contents)) contents.settle?.()
  }

  override async ready(): Promise<void> {
    for (const { contents } of this.components) if (isHandle(contents)) await contents.ready?.()
  }

  override statistics(): Statistics {
    return this.components.map(statisticsOf).reduce(merged)
  }

  override histogram(low: number, high: number, bins: number): Float64Array {
    const each = this.components.map((component) => histogramOf(component, low, high, bins))
    return each.reduce((total, counts) => total.map((count, bin) => count + counts[bin]))
  }

  override summary(): string {
    const entries = this.components.map((it) => `"${shortDeviceName(it.device)}": ${summaryOrFailure(it)}`)
    return `{${entries.join(', ')}}`
  }

  override shape(dims: Shape): (number | null)[] {
    const shapes = this.components.map(({ shape }) => shape as Shape)
    if (shapes.every(({ length }) => length === dims.length)) return dims.map((size) => (size < 0 ? null : size))
    throw new TapescopeError(
      'UNIMPLEMENTED',
      `The components of this parallel tensor differ in rank (${shapes.map(formatShape).join(', ')}), so it has no ` +
        'shape. Unpack it, and ask each.',
    )
  }
}

/** The sizes that the components agree on, with -1 for the others. Where ranks differ, one unknown axis stands in. */
function commonDims(components: readonly Tensor[]): Shape {
  return components.reduce((dims: Shape, { dims: other }) => {
    if (other.length !== dims.length) return [-1]
    return dims.every((size, axis) => size === other[axis])
      ? dims
      : dims.map((it, axis) => (it === other[axis] ? it : -1))
  }, components[0].dims)
}

/** The components are of one dtype, none is a variable, and each is on its device. */
export function parallelTensor(components: readonly Tensor[], device: Device): Tensor {
  return new Tensor(commonDims(components), components[0].dtype, new ParallelHandle(components), device)
}
