/** The only ops that mix the components of a parallel tensor. Their gradients are those of the sum over components. */
import { isFloat } from '../../../shared/dtype.ts'
import { formatShape, sameShape, type Shape } from '../../../shared/shape.ts'
import { add, call, cast, div, mul, reshape, slice, zerosLike } from '../../ops/algebra.ts'
import { FloorDiv, Maximum, Minimum } from '../../ops/binary.ts'
import { Copy } from '../../ops/identity.ts'
import { ConcatV2 } from '../../ops/join.ts'
import { Equal } from '../../ops/logic.ts'
import { linearFormula, NUMERIC, tex } from '../../ops/signatures.ts'
import { type Collective, CpuDevice, type Device } from '../../runtime/device.ts'
import { apply } from '../../runtime/dispatch.ts'
import { invalid } from '../../runtime/errors.ts'
import { setting } from '../../runtime/leaves.ts'
import type { Op, OpCall } from '../../runtime/op.ts'
import { prepareOp } from '../../runtime/registry.ts'
import { settledContents } from '../../runtime/runner.ts'
import { Tensor } from '../../runtime/tensor.ts'
import { componentOf } from './packing.ts'
import { type ParallelEngine, spanningOps } from './parallel-engine.ts'
import { parallelTensor } from './parallel-handle.ts'

export const REDUCTIONS = ['sum', 'mean', 'max', 'min'] as const

/** How `tf.collective.allReduce` combines the components. */
export type Reduction = (typeof REDUCTIONS)[number]

function partsOf(x: Tensor): Tensor[] {
  return (x.home as ParallelEngine).components.map((device, index) => componentOf(x, index, device))
}

/** Threads of the native engine read each other's memory. Other devices need a copy. */
function reachedFrom(device: Device, part: Tensor): Tensor {
  if (part.home === device) return part
  const sharesMemory = device instanceof CpuDevice && part.home instanceof CpuDevice
  return sharesMemory ? new Tensor(part.dims, part.dtype, part.contents, device) : apply(Copy, [part])
}

/** Every component combines the parts in the same order, so all get the same bits. */
function combined(exchange: Collective, parts: readonly Tensor[], device: Device): Tensor {
  if (exchange.kind === 'broadcast' || (exchange.kind === 'allReduce' && parts.length === 1)) {
    return apply(Copy, [parts[exchange.kind === 'broadcast' ? exchange.source : 0]])
  }
  const near = parts.map((part) => reachedFrom(device, part))
  if (exchange.kind === 'allGather') {
    const rows = near.map((part) => (part.dims.length === 0 ? reshape(part, [1]) : part))
    return rows.length === 1 ? apply(Copy, rows) : apply(ConcatV2, [...rows, setting(exchange.axis)])
  }
  const { reduction } = exchange
  if (reduction === 'max' || reduction === 'min') {
    return near.reduce((best, part) => call(reduction === 'max' ? Maximum : Minimum, best, part))
  }
  const total = near.reduce((sum, part) => add(sum, part))
  if (reduction === 'sum') return total
  return isFloat(total.dtype) ? div(total, parts.length) : call(FloorDiv, total, parts.length)
}

function checkShapes(exchange: Collective, parts: readonly Tensor[]): void {
  const compared = ({ dims }: Tensor): Shape =>
    exchange.kind === 'allGather' && exchange.axis < dims.length ? dims.with(exchange.axis, 0) : dims
  if (parts.every((part) => sameShape(compared(part), compared(parts[0])))) return
  const but = exchange.kind === 'allGather' ? ` but for axis ${exchange.axis}` : ''
  throw invalid(
    `the components must have one shape${but}, and have ${parts.map(({ dims }) => formatShape(dims)).join(', ')}.`,
  )
}

function exchanged(x: Tensor, exchange: Collective): Tensor[] {
  const engine = x.home as ParallelEngine
  const { components, threads } = engine
  threads.join()
  const parts = partsOf(x)
  for (const part of parts) settledContents(part)
  checkShapes(exchange, parts)
  const results =
    components[0].collective?.(exchange, components, parts) ?? threads.each((it) => combined(exchange, parts, it))
  return [parallelTensor(results, engine)]
}

const ONE_TO_ONE = { inputs: { input: 'T' }, outputs: { output: 'T' }, shape: () => [] }

function sumOverComponents(x: Tensor): Tensor {
  return apply(CollectiveReduce, [x], { reduction: 'sum' })
}

/** Each component's share in a maximum or a minimum. A tie is split evenly, as in `tf.max`. */
function shareOf({ inputs: [x], outputs: [y] }: OpCall): Tensor {
  const wins = cast(apply(Equal, [x, y]), x.dtype)
  return div(wins, sumOverComponents(wins))
}

export const CollectiveReduce: Op<{ reduction: Reduction }> = prepareOp<{ reduction: Reduction }>({
  name: 'CollectiveReduce',
  ...ONE_TO_ONE,
  types: { T: NUMERIC },
  attrs: { reduction: { type: 'string', allowed: REDUCTIONS } },
  kernel: { compute: ([x], { reduction }) => exchanged(x, { kind: 'allReduce', reduction }) },
  vjp: {
    input(g, forward) {
      const { reduction } = forward.attrs
      if (reduction === 'sum' || reduction === 'mean') return apply(CollectiveReduce, [g], { reduction })
      return mul(sumOverComponents(g), shareOf(forward))
    },
  },
  jvp([tangent], forward) {
    const { reduction } = forward.attrs
    if (reduction === 'sum' || reduction === 'mean') return [apply(CollectiveReduce, [tangent!], { reduction })]
    return [sumOverComponents(mul(tangent!, shareOf(forward)))]
  },
  formula: linearFormula(
    tex`\operatorname{allReduce}(#0)`,
    tex`\text{this component's share of } \operatorname{allReduce}(#g)`,
  ),
})

export const CollectiveGather: Op<{ axis: number }> = prepareOp<{ axis: number }>({
  name: 'CollectiveGather',
  ...ONE_TO_ONE,
  attrs: { axis: { type: 'int' } },
  kernel: { compute: ([x], { axis }) => exchanged(x, { kind: 'allGather', axis }) },
  vjp: {
    input(g, { inputs: [x], attrs: { axis } }) {
      const shapes = partsOf(x).map(({ dims }) => (dims.length === 0 ? [1] : dims))
      return x.home.spread!.perComponent([sumOverComponents(g)], ([total], _, index) => {
        const before = shapes.slice(0, index).reduce((sum, dims) => sum + dims[axis], 0)
        const own = slice(total!, shapes[index].map(() => 0).with(axis, before), shapes[index])
        return [x.dims.length === 0 ? reshape(own, []) : own]
      })[0]
    },
  },
  jvp: 'linear',
  formula: linearFormula(
    tex`\operatorname{allGather}(#0)`,
    tex`\text{this component's part of } \operatorname{allReduce}(#g)`,
  ),
})

export const CollectiveBroadcast: Op<{ source: number }> = prepareOp<{ source: number }>({
  name: 'CollectiveBroadcast',
  ...ONE_TO_ONE,
  attrs: { source: { type: 'int' } },
  kernel: { compute: ([x], { source }) => exchanged(x, { kind: 'broadcast', source }) },
  vjp: {
    input: (g, { device, attrs: { source } }) =>
      device.spread!.perComponent([sumOverComponents(g)], ([total], _, index) => [
        index === source ? total : zerosLike(total!),
      ])[0],
  },
  jvp: 'linear',
  formula: linearFormula(
    tex`\operatorname{broadcast}(#0)`,
    tex`\operatorname{allReduce}(#g) \text{ on the source, else } 0`,
  ),
})

for (const op of [CollectiveReduce, CollectiveGather, CollectiveBroadcast]) spanningOps.add(op)
