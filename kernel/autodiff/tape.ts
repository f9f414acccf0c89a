import { isFloat } from '../../shared/dtype.ts'
import { formatShape, sameShape, sizeOf } from '../../shared/shape.ts'
import { broadcastTo, cast, fill, reshape } from '../ops/algebra.ts'
import { OneHot } from '../ops/creation.ts'
import { Identity } from '../ops/identity.ts'
import { Pack } from '../ops/join.ts'
import { apply, settled } from '../runtime/dispatch.ts'
import { badState, invalid } from '../runtime/errors.ts'
import { type GradientRequest, hooks } from '../runtime/hooks.ts'
import { literal, setting } from '../runtime/leaves.ts'
import { type Observer, observers, withObservers, withoutObserver } from '../runtime/observers.ts'
import type { OpCall } from '../runtime/op.ts'
import { onDevice } from '../runtime/placement.ts'
import { runSynchronously } from '../runtime/scope.ts'
import { checkAllocation } from '../runtime/storage.ts'
import { assertTensor, nextTensorId, type Tensor, typeOf } from '../runtime/tensor.ts'
import { Variable } from '../runtime/variable.ts'
import { planBackward, runBackward } from './backward.ts'
import { Entries } from './entries.ts'
import {
  checkOptions,
  flagOption,
  nameOption,
  type Unconnected,
  type UnconnectedOption,
  wantsZeros,
} from './options.ts'
import { alignedWith, flatten, type Mirror, type TensorStructure, unflatten } from './structure.ts'

export interface GradientTapeOptions {
  /** Lets the tape answer any number of requests, and not just one. */
  readonly persistent?: boolean
  /** Watches each trainable variable as it is used. On by default. */
  readonly watchAccessedVariables?: boolean
  /** Names the tape in the debugger. */
  readonly name?: string
}

type OutputGradients = Tensor | null | readonly OutputGradients[] | { readonly [key: string]: OutputGradients }

export interface GradientOptions<Choice extends Unconnected = Unconnected> extends UnconnectedOption<Choice> {
  /** The gradient to start from at each target, in the targets' structure. By default, and for null, it is ones. */
  readonly outputGradients?: OutputGradients
}

/** A gradient for each source: null where it is unconnected, unless zeros were asked for. */
export type Gradients<Sources, Choice extends Unconnected> = Mirror<
  Sources,
  Choice extends 'zero' ? Tensor : Tensor | null
>

function zerosFor(source: Tensor, shape: readonly number[] = source.dims): Tensor {
  return onDevice(source.home, () => fill(shape, 0, source.dtype))
}

function seedsFor(
  structure: TensorStructure,
  targets: readonly Tensor[],
  given: OutputGradients | undefined,
): (Tensor | null)[] {
  if (given === undefined || given === null) return targets.map(() => null)
  const seeds = alignedWith(structure, given, 'An output gradient')
  if (seeds.length !== targets.length) {
    throw invalid(`There are ${targets.length} targets, but ${seeds.length} output gradients. Give one for each.`)
  }
  return seeds.map((seed, index) => {
    const target = targets[index]
    if (seed === null || (seed.dtype === target.dtype && sameShape(seed.dims, target.dims)))
      return seed && settled(seed)
    throw invalid(`An output gradient must be ${typeOf(target)} like its target, but is ${typeOf(seed)}.`)
  })
}

/**
 * Records ops, so that gradients can be worked out backward through them.
 *
 * ```ts
 * const tape = new tf.GradientTape()
 * const loss = tape.record(() => x.mul(w).square().mean())
 * const { w: slope } = tape.gradient(loss, { w })
 * ```
 */
export class GradientTape {
  /** @internal */
  readonly kind = 'tape'
  readonly name: string | undefined
  readonly persistent: boolean
  /** @internal */
  readonly watchesVariables: boolean
  /** @internal */
  resetAt: number = 0
  /** @internal */
  expectsNull: boolean = false
  /** What `watchedVariables` last gave. */
  private listed: unknown
  private entries = new Entries()
  /** The variables that were watched when a one-shot tape answered, and undefined until then. */
  private spent: Variable[] | undefined
  private isOpen = false

  private readonly observer: Observer = {
    variableRead: (variable: Variable, read: Tensor): void => {
      if (this.spent !== undefined) return
      if (this.watchesVariables && variable.trainable) this.track(variable)
      this.entries.linkRead(variable, read)
    },
    observe: (call: OpCall): void => {
      if (this.spent === undefined && this.entries.add(call)) hooks.recorder?.taped(this, call)
    },
  }

  constructor(options: GradientTapeOptions = {}) {
    checkOptions('GradientTape', options, ['persistent', 'watchAccessedVariables', 'name'])
    this.persistent = flagOption('persistent', options.persistent, false)
    this.watchesVariables = flagOption('watchAccessedVariables', options.watchAccessedVariables, true)
    this.name = nameOption(options.name)
  }

  /** Tracks tensors or variables from now on. Ops that already ran are not affected. */
  watch(tensors: TensorStructure): void {
    this.checkUnspent()
    for (const tensor of flatten(tensors, 'What a tape watches').tensors) {
      if (!isFloat(tensor.dtype)) {
        console.warn(`Watching ${typeOf(tensor)} has no effect: only floats have gradients. Use cast('float32') first.`)
      }
      this.track(tensor)
    }
  }

  /** Records the ops that `body` runs, and returns what it returns. Calling this again goes on with the same recording. */
  record<T>(body: () => T): T {
    if (this.isOpen) throw badState('This tape is already recording. To nest recordings, make a second tape.')
    this.checkUnspent()
    const { recorder } = hooks
    this.isOpen = true
    recorder?.recordingStarted(this)
    try {
      return withObservers([...observers.active, this.observer], () => runSynchronously('tape.record', body))
    } finally {
      this.isOpen = false
      recorder?.recordingEnded(this)
    }
  }

  /** Runs `body` unseen by this tape, and returns what it returns. Other tapes go on recording. */
  pause<T>(body: () => T): T {
    this.checkOpen('pause')
    return withoutObserver(this.observer, () => runSynchronously('tape.pause', body))
  }

  /** Forgets everything that was recorded and watched, and goes on recording. */
  reset(): void {
    this.checkOpen('reset')
    this.entries.expire()
    this.entries = new Entries()
    this.resetAt = nextTensorId()
    this.spent = undefined
  }

  /** The variables that the tape watches, in the order in which they were made. */
  watchedVariables(): Variable[] {
    const variables = this.spent ?? this.entries.watchedTensors().filter((tensor) => tensor instanceof Variable)
    return (this.listed = variables.toSorted((a, b) => a.serial - b.serial))
  }

  /** The gradient of the sum of the targets by each source, in the sources' structure. */
  gradient<const Sources extends TensorStructure, Choice extends Unconnected = 'none'>(
    target: TensorStructure,
    sources: Sources,
    options: GradientOptions<Choice> = {},
  ): Gradients<Sources, Choice> {
    checkOptions('tape.gradient', options, ['outputGradients', 'unconnected'])
    const fillsZeros = wantsZeros(options)
    const request = this.request(flatten(target, 'The target').tensors, sources)
    const seeds = seedsFor(target, request.targets, options.outputGradients)
    const gradients = this.answer(() => this.backward(request, seeds, !this.persistent))
    const filled = fillsZeros
      ? gradients.map((gradient, index) => gradient ?? zerosFor(request.sources[index]))
      : gradients
    return unflatten(sources, filled) as Gradients<Sources, Choice>
  }

  /** The derivative of each element of the target by each element of a source, with shape `[...target, ...source]`. */
  jacobian<const Sources extends TensorStructure, Choice extends Unconnected = 'none'>(
    target: Tensor,
    sources: Sources,
    options: UnconnectedOption<Choice> = {},
  ): Gradients<Sources, Choice> {
    checkOptions('tape.jacobian', options, ['unconnected'])
    assertTensor(target, 'The target of a jacobian')
    const fillsZeros = wantsZeros(options)
    return unflatten(sources, this.jacobians(this.request([target], sources, true), 0, fillsZeros)) as Gradients<
      Sources,
      Choice
    >
  }

  /**
   * A jacobian for each row: `[b, ...m]` by `[b, ...n]` gives `[b, ...m, ...n]`. Each row of the target must depend
   * only on the same row of the source; this is not checked. An unconnected source gives zeros.
   */
  batchJacobian(target: Tensor, source: Tensor): Tensor {
    assertTensor(target, 'The target of a batch jacobian')
    assertTensor(source, 'The source of a batch jacobian')
    if (target.dims.length < 2 || source.dims.length < 2 || target.dims[0] !== source.dims[0]) {
      throw invalid(
        `batchJacobian needs a target and a source of rank 2 or more with the same first size, but got ` +
          `${formatShape(target.dims)} and ${formatShape(source.dims)}. Without a batch axis, use jacobian.`,
      )
    }
    return this.jacobians(this.request([target], source, true), 1, true)[0]!
  }

  /** One backward pass for each element of a row of the target, whose first `batchAxes` axes count the rows. */
  private jacobians(request: GradientRequest, batchAxes: number, fillsZeros: boolean): (Tensor | null)[] {
    const [{ dims, dtype, home }] = request.targets
    const count = sizeOf(dims, batchAxes)
    for (const source of request.sources) checkAllocation(source.dtype, count * source.size)
    const seed = (position: number): Tensor => {
      const unit = apply(OneHot, [setting(position), setting(count), literal(1, 'float32'), literal(0, 'float32')])
      return broadcastTo(reshape(cast(unit, dtype), dims.slice(batchAxes)), dims)
    }
    const passes = this.answer(() =>
      Array.from({ length: count }, (_, position) => {
        const consume = !this.persistent && position === count - 1
        return this.backward(request, [onDevice(home, () => seed(position))], consume)
      }),
    )
    return request.sources.map((source, index) => {
      const shape = [...dims, ...source.dims.slice(batchAxes)]
      const parts = passes.map((gradients) => gradients[index])
      if (parts.every((part) => part === null)) return fillsZeros || count === 0 ? zerosFor(source, shape) : null
      const filled = parts.map((part) => part ?? zerosFor(source))
      return onDevice(source.home, () => reshape(apply(Pack, filled, { axis: batchAxes }), shape))
    })
  }

  private request(targets: readonly Tensor[], sources: TensorStructure, isJacobian: boolean = false): GradientRequest {
    const { tensors, names } = flatten(sources, 'A source')
    for (const { home } of targets) home.spread?.checkScope('The target of the gradient')
    return {
      tape: this,
      targets,
      sources: tensors,
      sourceNames: names,
      isImplicit: sources === this.listed,
      isJacobian,
    }
  }

  /** Runs the passes of one request. A one-shot tape records none of their ops, and is spent afterwards. */
  private answer<T>(passes: () => T): T {
    this.checkUnspent()
    if (this.persistent) return passes()
    this.spent = this.watchedVariables()
    try {
      return passes()
    } finally {
      this.entries.expire()
    }
  }

  private backward(request: GradientRequest, seeds: readonly (Tensor | null)[], consume: boolean): (Tensor | null)[] {
    const { recorder } = hooks
    const { targets, sources } = request
    let gradients: (Tensor | null)[] | undefined
    recorder?.backwardStarted(request)
    try {
      const results = runBackward(planBackward(this.entries, targets, sources, consume), targets, seeds)
      gradients = results.map((gradient, index) => (gradient && isFloat(sources[index].dtype) ? gradient : null))
    } finally {
      recorder?.backwardEnded(request, gradients)
    }
    // A seed can come straight back, and a read of a variable must not outlive its use as one.
    return gradients.map((gradient) => (gradient?.owner ? apply(Identity, [gradient]) : gradient))
  }

  private track(tensor: Tensor): void {
    if (!isFloat(tensor.dtype) || this.entries.watch(tensor)) hooks.recorder?.watched(this, tensor)
  }

  private checkOpen(method: string): void {
    if (!this.isOpen) throw badState(`tape.${method} works only inside tape.record.`)
  }

  private checkUnspent(): void {
    if (this.spent === undefined) return
    throw badState('This tape has already given its gradients. Make a new one, or one with { persistent: true }.')
  }
}
