import { isFloat, mayCarryGradient } from '../../shared/dtype.ts'
import { formatShape, sameShape } from '../../shared/shape.ts'
import { fill, onesLike, sumTo, zerosLike } from '../ops/algebra.ts'
import { Copy, Identity } from '../ops/identity.ts'
import { Pack, Unpack } from '../ops/join.ts'
import { apply, dispatch, unobserved } from '../runtime/dispatch.ts'
import { badState, invalid, TapescopeError } from '../runtime/errors.ts'
import { hooks } from '../runtime/hooks.ts'
import {
  addLink,
  findLink,
  type Link,
  type LinkOwner,
  type Observer,
  observers,
  withObservers,
  withoutObserver,
} from '../runtime/observers.ts'
import type { OpCall } from '../runtime/op.ts'
import { onDevice } from '../runtime/placement.ts'
import { runSynchronously } from '../runtime/scope.ts'
import { type Tensor, typeOf } from '../runtime/tensor.ts'
import { valuesOf } from '../runtime/values.ts'
import type { Variable } from '../runtime/variable.ts'
import {
  checkOptions,
  flagOption,
  nameOption,
  type Unconnected,
  type UnconnectedOption,
  wantsZeros,
} from './options.ts'
import { customBodies, missingRule, passesGradient, pullBack, pushForward } from './rules.ts'
import { alignedWith, flatten, mapStructure, type TensorStructure } from './structure.ts'
import { type Gradients, GradientTape } from './tape.ts'

export interface ForwardAccumulatorOptions {
  /** Each tangent has a leading axis of directions, and so has each result. */
  readonly batched?: boolean
  /** Names the accumulator in the debugger. */
  readonly name?: string
}

type Tangents = readonly (Tensor | null)[]

interface TangentLink extends Link {
  /** One for each direction. */
  readonly rows: Tangents
  /** Why there are none. Inside a custom gradient's body that is an error only for whoever uses the tensor later. */
  readonly failure?: TapescopeError
}

/** A tensor that later assignments leave alone. */
function snapshot(tensor: Tensor): Tensor {
  return tensor.owner === undefined ? tensor : apply(Identity, [tensor])
}

/** A VJP that has no path from its cotangent either gives zeros, or was computed where tapes cannot follow. */
function checkRuleIsZero(call: OpCall, needed: readonly boolean[]): void {
  const gradients = unobserved(() => pullBack(call, call.outputs.map(onesLike), needed))
  if (gradients.every((gradient) => gradient === null || valuesOf(gradient).every((value) => value === 0))) return
  throw new TapescopeError(
    'FAILED_PRECONDITION',
    `${call.op.name}: forward mode needs a gradient rule that is made of differentiable ops on its incoming gradient. ` +
      'Write the rule without item() or dataSync(), or give tf.registerOp a jvp.',
    { op: call.op.name },
  )
}

/** A VJP is linear in its cotangent, so differentiating it by that cotangent, at any point, gives the JVP. */
function transposeRule(call: OpCall, tangents: Tangents): Tangents {
  const tape = new GradientTape({ watchAccessedVariables: false, name: `tangent of ${call.op.name}` })
  const cotangents = call.outputs.map(zerosLike)
  tape.watch(cotangents.filter(({ dtype }) => isFloat(dtype)))
  const needed = tangents.map((tangent) => tangent !== null)
  const gradients = tape.record(() =>
    pullBack(call, cotangents, needed).map((gradient, index) => gradient && sumTo(gradient, call.inputs[index].dims)),
  )
  const targets = gradients.filter((gradient) => gradient !== null)
  const outputGradients = tangents.filter((_, index) => gradients[index] !== null)
  const results = tape.gradient(targets, cotangents, { outputGradients })
  if (targets.length > 0 && results.every((result) => result === null)) checkRuleIsZero(call, needed)
  return results
}

/**
 * Forward-mode differentiation: as each op runs, it works out how the result moves when the primals move along their
 * tangents.
 *
 * ```ts
 * const acc = new tf.ForwardAccumulator(x, tf.onesLike(x))
 * const y = acc.record(() => x.square())
 * acc.jvp(y) // 2x
 * ```
 */
export class ForwardAccumulator {
  /** @internal */
  readonly kind = 'accumulator'
  readonly name: string | undefined
  readonly batched: boolean
  private readonly owner: LinkOwner = { expired: false }
  private readonly given = new Map<Tensor, Tensor>()
  private primals = new Map<Tensor, Tangents>()
  private readonly directions: number
  private isOpen = false
  /** How many bodies of custom gradients enclose the recording, and so do not excuse what fails inside it. */
  private enclosingBodies = 0

  private readonly observer: Observer = {
    variableRead: (variable: Variable, read: Tensor): void => {
      const rows = this.primals.get(variable)
      if (rows !== undefined) this.link(read, rows)
    },
    observe: (call: OpCall): void => this.pushOrDefer(call),
  }

  constructor(primals: TensorStructure, tangents: TensorStructure, options: ForwardAccumulatorOptions = {}) {
    checkOptions('ForwardAccumulator', options, ['batched', 'name'])
    this.batched = flagOption('batched', options.batched, false)
    this.name = nameOption(options.name)
    const points = flatten(primals, 'A primal').tensors
    const directions = flatten(alignedWith(primals, tangents, 'A tangent'), 'A tangent').tensors
    if (points.length !== directions.length) {
      throw invalid(`There are ${points.length} primals, but ${directions.length} tangents. Give one for each.`)
    }
    this.directions = this.batched ? (directions[0]?.dims[0] ?? 1) : 1
    points.forEach((primal, index) => {
      const tangent = directions[index]
      const shape = this.batched ? [this.directions, ...primal.dims] : primal.dims
      if (this.given.has(primal)) throw invalid(`Primal ${index} is given twice. Add its tangents, and give it once.`)
      if (tangent.dtype !== primal.dtype || !sameShape(tangent.dims, shape)) {
        throw invalid(
          `The tangent of ${typeOf(primal)} must be ${primal.dtype}${formatShape(shape)}, but is ${typeOf(tangent)}.`,
        )
      }
      if (isFloat(primal.dtype)) this.given.set(primal, tangent)
      else
        console.warn(
          `A primal of ${typeOf(primal)} has no effect: only floats have tangents. Use cast('float32') first.`,
        )
    })
  }

  /** Carries tangents through the ops that `body` runs, and returns what it returns. */
  record<T>(body: () => T): T {
    if (this.isOpen) throw badState('This accumulator is already recording. To nest recordings, make a second one.')
    const { recorder } = hooks
    this.isOpen = true
    this.enclosingBodies = customBodies.open
    recorder?.recordingStarted(this)
    try {
      // Tangents are split here, not when they are given, so that the tapes around this call see it happen.
      this.primals = new Map([...this.given].map(([primal, tangent]) => [primal, this.rowsOf(primal, tangent)]))
      return withObservers([...observers.active, this.observer], () => runSynchronously('accumulator.record', body))
    } finally {
      this.isOpen = false
      recorder?.recordingEnded(this)
    }
  }

  /** The tangent of each tensor, in their structure. It is null for one that does not depend on the primals. */
  jvp<const Results extends TensorStructure, Choice extends Unconnected = 'none'>(
    results: Results,
    options: UnconnectedOption<Choice> = {},
  ): Gradients<Results, Choice> {
    checkOptions('accumulator.jvp', options, ['unconnected'])
    const fillsZeros = wantsZeros(options)
    const tangentOf = (result: Tensor): Tensor | null => {
      const zeros = (leading: number[]): Tensor => fill([...leading, ...result.dims], 0, result.dtype)
      const rows = this.linkedRows(result)
      if (rows === undefined) {
        const given = this.given.get(result)
        if (given !== undefined) return snapshot(given)
        return fillsZeros ? zeros(this.batched ? [this.directions] : []) : null
      }
      return this.batched
        ? apply(
            Pack,
            rows.map((row) => row ?? zeros([])),
          )
        : rows[0]
    }
    return withoutObserver(this.observer, () =>
      mapStructure(results, 'What jvp is asked about', (result) => onDevice(result.home, () => tangentOf(result))),
    ) as Gradients<Results, Choice>
  }

  private rowsOf(primal: Tensor, tangent: Tensor): Tensor[] {
    const rows = onDevice(primal.home, () => {
      if (this.batched) return dispatch(Unpack, [tangent], { num: this.directions })
      return [tangent.home === primal.home ? snapshot(tangent) : apply(Copy, [tangent])]
    })
    hooks.recorder?.watched(this, primal, rows)
    return rows
  }

  private link(tensor: Tensor, rows: Tangents, failure?: TapescopeError): void {
    const link: TangentLink = { owner: this.owner, next: undefined, rows, failure }
    addLink(tensor, link)
  }

  private linkedRows(tensor: Tensor): Tangents | undefined {
    const link = findLink(tensor, this.owner) as TangentLink | undefined
    if (link?.failure !== undefined) throw link.failure
    return link?.rows
  }

  /** A custom gradient replaces the derivative of its body, which therefore may use ops that have none. */
  private pushOrDefer(call: OpCall): void {
    try {
      this.push(call)
    } catch (error) {
      const isReplaced = customBodies.open > this.enclosingBodies
      if (!isReplaced || !(error instanceof TapescopeError) || error.code !== 'FAILED_PRECONDITION') throw error
      for (const output of call.outputs) if (mayCarryGradient(output.dtype)) this.link(output, [], error)
    }
  }

  private push(call: OpCall): void {
    if (!call.outputs.some(({ dtype }) => mayCarryGradient(dtype))) return
    const inputRows = call.inputs.map((input, index) =>
      passesGradient(call, index) ? (this.linkedRows(input) ?? this.primals.get(input)) : undefined,
    )
    if (inputRows.every((rows) => rows === undefined)) return
    const results = Array.from({ length: this.directions }, (_, row) =>
      this.pushRow(
        call,
        inputRows.map((rows) => rows?.[row] ?? null),
      ),
    )
    call.outputs.forEach((output, index) => {
      const rows = results.map((tangents) => tangents[index] ?? null)
      if (rows.some((row) => row !== null)) this.link(output, rows)
    })
  }

  private pushRow(call: OpCall, tangents: Tangents): Tangents {
    if (tangents.every((tangent) => tangent === null)) return []
    const { vjp, jvp } = call.op.definition
    if (vjp === undefined && jvp === undefined) throw missingRule(call)
    const { recorder } = hooks
    let results: Tangents | undefined
    recorder?.tangentStarted(this, call, tangents)
    try {
      results = jvp === undefined ? transposeRule(call, tangents) : pushForward(call, tangents)
      return results
    } finally {
      recorder?.tangentEnded(this, call, results)
    }
  }
}
