/** Exchanges between the components of a parallel tensor. Gradients pass through all of them. */
import { shortDeviceName } from '../../../shared/device-name.ts'
import { Reason } from '../../../shared/recording/placement.ts'
import {
  CollectiveBroadcast,
  CollectiveGather,
  CollectiveReduce,
  type CollectiveReduction,
  REDUCTIONS,
} from '../../devices/parallel/collectives.ts'
import { ParallelEngine } from '../../devices/parallel/parallel-engine.ts'
import { apply } from '../../runtime/dispatch.ts'
import { hooks } from '../../runtime/hooks.ts'
import type { Attrs, Op } from '../../runtime/op.ts'
import { currentPlacement, onDevice } from '../../runtime/placement.ts'
import type { AnyRank, Rank } from '../../runtime/rank.ts'
import { assertTensor, type Tensor, typeOf } from '../../runtime/tensor.ts'
import { badArgument, badCall } from '../arguments.ts'

/** In a traced function that is not known until a call, and the op checks then. */
function countComponents(caller: string, x: Tensor): number {
  assertTensor(x, `The first argument of ${caller}`)
  if (x.home instanceof ParallelEngine) return x.home.components.length
  if (hooks.tracer !== undefined) return Infinity
  const place = shortDeviceName(x.device)
  throw badCall(caller, `takes a parallel tensor, but this ${typeOf(x)} is on ${place}. Make one with parallel.pack.`)
}

function run<A extends Attrs>(op: Op<A>, x: Tensor, attrs: A): Tensor {
  const { device, reason } = currentPlacement()
  return onDevice(x.home, () => apply(op, [x], attrs), device === x.home ? reason : Reason.Operand)
}

/** Gives every component the sum, mean, maximum or minimum of them all. The mean of integers is rounded down. */
export function allReduce<R extends Rank = AnyRank>(x: Tensor<R>, reduction: CollectiveReduction = 'sum'): Tensor<R> {
  countComponents('collective.allReduce', x)
  if (!REDUCTIONS.includes(reduction)) {
    throw badArgument('collective.allReduce', 'the reduction', "'sum', 'mean', 'max' or 'min'", reduction)
  }
  return run(CollectiveReduce, x, { reduction })
}

/** Gives every component all of them, joined along an axis. Scalars make a vector. */
export function allGather(x: Tensor, axis: number = 0): Tensor {
  countComponents('collective.allGather', x)
  const rank = Math.max(1, x.rank)
  if (!Number.isInteger(axis) || axis < -rank || axis >= rank) {
    throw badArgument('collective.allGather', 'the axis', `an integer from ${-rank} to ${rank - 1}`, axis)
  }
  return run(CollectiveGather, x, { axis: (axis + rank) % rank })
}

/** Gives every component the value of the one at position `source`. */
export function broadcast<R extends Rank = AnyRank>(x: Tensor<R>, source: number = 0): Tensor<R> {
  const length = countComponents('collective.broadcast', x)
  if (!Number.isInteger(source) || source < 0 || source >= length) {
    const range = length < Infinity ? `from 0 to ${length - 1}` : 'from 0'
    throw badArgument('collective.broadcast', 'the source', `a component's position, ${range}`, source)
  }
  return run(CollectiveBroadcast, x, { source })
}
