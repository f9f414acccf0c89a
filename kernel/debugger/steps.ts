import { type Contents, isHandle, operandOf } from '../runtime/handle.ts'
import type { GradientRequest } from '../runtime/hooks.ts'
import { Kernel, MapOp } from '../runtime/native/enums.ts'
import { launch, type Operand } from '../runtime/native/launch.ts'
import { type Statistics, statisticsOf } from '../runtime/native/statistics.ts'
import type { OpCall } from '../runtime/op.ts'
import { allocate, type Storage } from '../runtime/storage.ts'
import type { Tensor } from '../runtime/tensor.ts'
import type { Variable } from '../runtime/variable.ts'
import type { Entry } from './journal.ts'
import type { PassSizes } from './pass-sizes.ts'
import type { StepLog } from './step-log.ts'

/** Measuring an update takes three more passes over the weights, so after the first steps only some are measured. */
const ALWAYS_MEASURED_STEPS = 32
const MEASURING_INTERVAL = 16
/** The difference is taken a piece at a time, so that it stays in the cache and needs little memory. */
const PIECE = 1 << 15
const REMEMBERED_PASSES = 16
const SUBTRACT = [MapOp.Sub]

/** What the backward passes since the last step have sent to one variable. */
interface Fed {
  /** The variable's elements at the latest pass, and after its latest assignment. */
  before: Contents
  after: Contents | undefined
  size: number
  sumOfSquares: number
  largest: number
  zeros: number
  /** The number of the latest pass that reached it. */
  pass: number
}

/** `tf.grad` differentiates by an alias of its argument. */
const aliases = new WeakMap<Tensor, Variable>()
const differences = new Map<Operand['dtype'], Storage>()

export function noteAlias(alias: Tensor, variable: Variable): void {
  aliases.set(alias, variable)
}

/** Of all the elements, so NaN or Infinity if any is. */
function sumOfSquares({ sumOfSquares: finite, nans, infinities }: ReturnType<typeof statisticsOf>): number {
  return nans > 0 ? NaN : infinities > 0 ? Infinity : finite
}

/** Of a parallel variable, the first component speaks for all. */
function inHostMemory(contents: Contents): Storage | undefined {
  if (!isHandle(contents)) return contents
  return contents.components === undefined ? contents.nearby() : inHostMemory(contents.components[0].contents)
}

/** Weights are not fetched for this. Unless their device can measure it, it is NaN, as for a step that was not measured. */
function rmsOfChange({ dtype }: Variable, old: Contents, updated: Contents): number {
  const [before, after] = [inHostMemory(old), inHostMemory(updated)]
  if (before === undefined || after === undefined) {
    const [from, to] = [old, updated].map((it) => (isHandle(it) ? (it.components?.[0].contents ?? it) : it))
    return isHandle(from) && isHandle(to) ? Math.sqrt((to.squaredDistanceTo?.(from) ?? NaN) / to.length) : NaN
  }
  const scratch = differences.get(dtype) ?? allocate(dtype, PIECE)
  differences.set(dtype, scratch)
  let total = 0
  for (let start = 0; start < before.length; start += PIECE) {
    const length = Math.min(PIECE, before.length - start)
    const piece = (storage: Storage, from: number): Operand => {
      return { dtype, dims: [length], storage: storage.subarray(from, from + length) }
    }
    const difference = piece(scratch, 0)
    launch(Kernel.Map, [piece(after, start), piece(before, start)], [difference], SUBTRACT)
    total += sumOfSquares(statisticsOf(difference))
  }
  return Math.sqrt(total / before.length)
}

/** Gathers the backward passes that feed an update of the variables, and writes each such step to the log. */
export class StepTracker {
  /** The variables have been updated, and the step ends when the next derivative begins. */
  isUpdated: boolean = false
  /** A loss or gradient that feeds this step has a NaN or Inf. */
  isWrong: boolean = false
  private readonly log: StepLog
  private fed: Map<Variable, Fed> = new Map()
  /** NaN until a pass is seen. */
  private lossSum: number = NaN
  private losses: number = 0
  private passes: number = 0

  constructor(log: StepLog) {
    this.log = log
  }

  /** How many steps have been taken, with the one that has not ended. */
  get steps(): number {
    return this.log.steps + Number(this.isUpdated)
  }

  /** Takes note of an op whose output has the elements of a variable. */
  viewed({ op, inputs, outputs }: OpCall): void {
    if (op.name === 'Identity') noteAlias(outputs[0], inputs[0].owner!)
  }

  /** Takes in a backward pass. */
  differentiated({ sources }: GradientRequest, gradients: readonly (Tensor | null)[], sizes: PassSizes): void {
    if (++this.passes % REMEMBERED_PASSES === 0) this.forgetStale()
    const { loss, isWrong } = sizes
    let feeds = false
    for (let index = 0; index < sources.length; index++) {
      const gradient = gradients[index]
      if (gradient === null) continue
      const variable = sources[index].owner ?? aliases.get(sources[index])
      feeds ||= variable !== undefined
      this.feed(variable, gradient, sizes.gradients[index]!)
    }
    // A pass that reaches no variable, such as one for a saliency map, gives the loss only for want of another.
    if (feeds && this.losses > 0) {
      this.lossSum += loss
      this.losses++
      this.isWrong ||= isWrong
    } else if (this.losses === 0) {
      this.lossSum = loss
      this.losses = Number(feeds)
      this.isWrong = isWrong
    }
  }

  /** Whether these variables were updated already in this step, so that another update of them is another step. */
  hasUpdated(variables: readonly Variable[]): boolean {
    return this.isUpdated && variables.some((variable) => this.fed.get(variable)?.after !== undefined)
  }

  /** An optimizer starts. Its gradients count where no pass was seen. It tells whether any has a NaN or Inf. */
  optimizing(variables: readonly Variable[], gradients: readonly Tensor[]): boolean {
    let isWrong = false
    for (let index = 0; index < variables.length; index++) {
      if (!this.fed.has(variables[index]) && !this.feed(variables[index], gradients[index])) isWrong = true
    }
    this.isWrong ||= isWrong
    return isWrong
  }

  /**
   * Tells whether an assignment begins an update. One to a variable that got no gradient, such as a counter or a sum
   * of gradients, is no update, unless the derivative that came before it reached no variable at all. `journal` gives the
   * step's last tape, which gives new variables their order.
   */
  assigned(variable: Variable, followsDerivative: boolean, journal: () => readonly Entry[]): boolean {
    const fed = this.fed.get(variable)
    if (fed !== undefined) fed.after = variable.contents
    const isUpdate = fed !== undefined || (this.fed.size === 0 && followsDerivative && variable.trainable)
    if (!isUpdate || this.isUpdated) return false
    this.addNewSources(journal)
    this.isUpdated = true
    return true
  }

  /** Ends the step, if there was an update. */
  commit(isLast: boolean = false): void {
    if (!this.isUpdated) return
    const { log } = this
    // A second optimizer in the same step may have brought variables of its own.
    this.addNewSources()
    const row = log.addStep(this.lossSum / Math.max(1, this.losses), this.isWrong)
    for (const [variable, { before, after, size, sumOfSquares: squares, largest, zeros }] of this.fed) {
      const source = log.source(variable)
      if (source === undefined || size === 0) continue
      source.gradientRms[row] = Math.sqrt(squares / size)
      source.gradientMax[row] = Number.isFinite(squares) ? largest : squares
      source.zeroShare[row] = zeros / size
      const isDue = ++source.steps <= ALWAYS_MEASURED_STEPS || source.steps % MEASURING_INTERVAL === 0
      if (!isDue && !isLast && log.steps !== log.firstWrongStep) continue
      const weights = statisticsOf(operandOf(variable.dtype, variable.dims, before))
      source.weightRms[row] = Math.sqrt(sumOfSquares(weights) / before.length)
      source.updateRms[row] = after === undefined ? 0 : rmsOfChange(variable, before, after)
    }
    // A cleared map's old table keeps its entries until a full collection, and these hold the weights.
    this.fed = new Map()
    this.isUpdated = this.isWrong = false
    this.lossSum = NaN
    this.losses = 0
  }

  /** Tells whether the gradient is finite. */
  private feed(
    variable: Variable | undefined,
    gradient: Tensor,
    statistics: Statistics = statisticsOf(gradient),
  ): boolean {
    if (variable !== undefined) {
      let fed = this.fed.get(variable)
      if (fed === undefined) {
        fed = { before: variable.contents, after: undefined, size: 0, sumOfSquares: 0, largest: 0, zeros: 0, pass: 0 }
        this.fed.set(variable, fed)
      }
      fed.before = variable.contents
      fed.pass = this.passes
      fed.size += gradient.contents.length
      fed.sumOfSquares += sumOfSquares(statistics)
      fed.largest = Math.max(fed.largest, statistics.max, -statistics.min)
      fed.zeros += statistics.zeros
    }
    return statistics.nans + statistics.infinities === 0
  }

  /** A loop that differentiates by new variables, and updates none, must not keep them all alive. */
  private forgetStale(): void {
    for (const [variable, { pass }] of this.fed) if (pass < this.passes - REMEMBERED_PASSES) this.fed.delete(variable)
  }

  private addNewSources(journal?: () => readonly Entry[]): void {
    const { log } = this
    let unknown: Set<Variable> | undefined
    for (const variable of this.fed.keys())
      if (log.source(variable) === undefined) (unknown ??= new Set()).add(variable)
    if (unknown === undefined || !log.hasRoomForSource()) return
    for (const entry of journal?.() ?? []) {
      if (entry.kind !== 'taped') continue
      for (const input of entry.call.inputs) {
        const variable = input.owner ?? aliases.get(input)
        if (variable !== undefined && unknown.delete(variable)) log.addSource(variable)
      }
    }
    for (const variable of unknown) log.addSource(variable)
  }
}
