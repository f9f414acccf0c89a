/** The only ops that mix the components of a parallel tensor. Their gradients are those of the sum over components. */
import { shortDeviceName } from '../../../shared/device-name.ts'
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
import { ParallelEngine, spanningOps } from './parallel-engine.ts'
import { parallelTensor } from './parallel-handle.ts'

export const REDUCTIONS = ['sum', 'mean', 'max', 'min'] as const

/** How `tf.collective.allReduce` combines the components. */
export type CollectiveReduction = (typeof REDUCTIONS)[number]

/** Only now is it known where a tensor of a traced function lies. */
function engineOf(x: Tensor): ParallelEngine {
  if (x.home instanceof ParallelEngine) return x.home
  throw invalid(
    `it takes a parallel tensor, but this one is on ${shortDeviceName(x.device)}. Make one with parallel.pack.`,
  )
}

function partsOf(x: Tensor): Tensor[] {
  return engineOf(x).components.map((device, index) => componentOf(x, index, device))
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
  const engine = engineOf(x)
  const { components, threads } = engine
  threads.join()
  const parts = partsOf(x)
  for (const part of parts) settledContents(part)
  checkShapes(exchange, parts)
  const results =
    components[0].collective?.(exchange, components, parts) ?? threads.each((it) => combined(exchange, parts, it))
  return [parallelTensor(results, engine)]
}

/** Sums over the components, and gives each what `share` makes of the sum. */
function fromSum(x: Tensor, share: (total: Tensor, index: number) => Tensor): Tensor[] {
  const engine = engineOf(x)
  const totals = partsOf(exchanged(x, { kind: 'allReduce', reduction: 'sum' })[0])
  return [
    parallelTensor(
      engine.threads.each((_, index) => share(totals[index], index)),
      engine,
    ),
  ]
}

const ONE_TO_ONE = { inputs: { input: 'T' }, outputs: { output: 'T' }, shape: ([x]: readonly Tensor[]) => [x.dims] }

function sumOverComponents(x: Tensor): Tensor {
  return apply(CollectiveReduce, [x], { reduction: 'sum' })
}

/** Each component's share in a maximum or a minimum. A tie is split evenly, as in `tf.max`. */
function shareOf({ inputs: [x], outputs: [y] }: OpCall): Tensor {
  const wins = cast(apply(Equal, [x, y]), x.dtype)
  return div(wins, sumOverComponents(wins))
}

export const CollectiveReduce: Op<{ reduction: CollectiveReduction }> = prepareOp<{ reduction: CollectiveReduction }>({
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
  // The size of the result depends on the device, which a trace does not know.
  hasShapeRule: false,
  attrs: { axis: { type: 'int' } },
  kernel: { compute: ([x], { axis }) => exchanged(x, { kind: 'allGather', axis }) },
  vjp: { input: (g, { inputs: [x], attrs }) => apply(CollectiveReduceScatter, [g, x], attrs) },
  jvp: 'linear',
  formula: linearFormula(
    tex`\operatorname{allGather}(#0)`,
    tex`\text{this component's part of } \operatorname{allReduce}(#g)`,
  ),
})

/** The transpose of a gather: each component gets the part of the sum that its `like` would take up. */
const CollectiveReduceScatter: Op<{ axis: number }> = prepareOp<{ axis: number }>({
  name: 'CollectiveReduceScatter',
  inputs: { input: 'T', like: 'T' },
  outputs: { output: 'T' },
  attrs: { axis: { type: 'int' } },
  shape: ([, like]) => [like.dims],
  kernel: {
    compute([x, like], { axis }) {
      const shapes = partsOf(like).map(({ dims }) => dims)
      const sizes = shapes.map((dims) => (dims.length === 0 ? [1] : dims))
      return fromSum(x, (total, index) => {
        const before = sizes.slice(0, index).reduce((sum, dims) => sum + dims[axis], 0)
        return reshape(slice(total, sizes[index].map(() => 0).with(axis, before), sizes[index]), shapes[index])
      })
    },
  },
  vjp: { input: (g, { attrs }) => apply(CollectiveGather, [g], attrs) },
  jvp: 'linear',
  formula: linearFormula(
    tex`\text{this component's part of } \operatorname{allReduce}(#0)`,
    tex`\operatorname{allGather}(#g)`,
  ),
})

export const CollectiveBroadcast: Op<{ source: number }> = prepareOp<{ source: number }>({
  name: 'CollectiveBroadcast',
  ...ONE_TO_ONE,
  attrs: { source: { type: 'int' } },
  kernel: {
    compute([x], { source }) {
      const { length } = engineOf(x).components
      if (source >= length)
        throw invalid(`the source must be a component's position, from 0 to ${length - 1}, but is ${source}.`)
      return exchanged(x, { kind: 'broadcast', source })
    },
  },
  vjp: { input: (g, { attrs }) => apply(CollectiveReduceTo, [g], { target: attrs.source }) },
  jvp: 'linear',
  formula: linearFormula(
    tex`\operatorname{broadcast}(#0)`,
    tex`\operatorname{allReduce}(#g) \text{ on the source, else } 0`,
  ),
})

/** The transpose of a broadcast: one component gets the sum, and the others zeros. */
const CollectiveReduceTo: Op<{ target: number }> = prepareOp<{ target: number }>({
  name: 'CollectiveReduceTo',
  ...ONE_TO_ONE,
  attrs: { target: { type: 'int' } },
  kernel: { compute: ([x], { target }) => fromSum(x, (total, index) => (index === target ? total : zerosLike(total))) },
  vjp: { input: (g, { attrs }) => apply(CollectiveBroadcast, [g], { source: attrs.target }) },
  jvp: 'linear',
  formula: linearFormula(
    tex`\operatorname{allReduce}(#0) \text{ on the target, else } 0`,
    tex`\operatorname{broadcast}(#g)`,
  ),
})

for (const op of [
  CollectiveReduce,
  CollectiveGather,
  CollectiveReduceScatter,
  CollectiveBroadcast,
  CollectiveReduceTo,
]) {
  spanningOps.add(op)
}
