import { setImmediate as nextTurn } from 'node:timers/promises'
import { describeValue, invalid } from '../../runtime/errors.ts'
import { setting } from '../../runtime/leaves.ts'
import { type Tensor, typeOf } from '../../runtime/tensor.ts'
import { valuesOf } from '../../runtime/values.ts'
import { countTo } from '../arguments.ts'
import { tensor1d } from '../functions/creation.ts'
import { gather } from '../functions/indexing.ts'
import { argMax } from '../functions/reductions.ts'
import { shuffle } from '../namespaces/util.ts'
import { evaluate, type Examples, mapExamples, type ModelData, rowsOf, toExamples, trainOnBatch } from './batches.ts'
import { checkCallbacks, type CustomCallbackArgs, type Logs } from './callbacks.ts'
import type { Compiled } from './compile.ts'
import { Config } from './config.ts'
import type { Sequential } from './sequential.ts'

export interface ModelFitArgs {
  /** The number of examples an update. The default is 32. */
  batchSize?: number
  /** The epoch to stop before. The default is 1. */
  epochs?: number
  /** The epoch to start at, when training is resumed. The default is 0. */
  initialEpoch?: number
  /** Whether each epoch takes the examples in a new order, which follows `tf.setSeed`. The default is true. */
  shuffle?: boolean
  /** Inputs and labels to evaluate after each epoch. */
  validationData?: readonly [x: ModelData, y: ModelData]
  /** The share of the examples, from the end and before any shuffling, to hold out as validation data. */
  validationSplit?: number
  /** A factor for the loss of each class, by the class's index. */
  classWeight?: Readonly<Record<number, number>>
  callbacks?: CustomCallbackArgs | readonly CustomCallbackArgs[]
  /** 1 or 2 logs a line an epoch. The default is 0. */
  verbose?: 0 | 1 | 2
  /** When to let timers and I/O run. A number is milliseconds, and 'auto', the default, is 125. */
  yieldEvery?: 'auto' | 'batch' | 'epoch' | 'never' | number
}

/** What `fit` logged at the end of each epoch. */
export interface History {
  /** The numbers of the epochs that ran. */
  readonly epoch: number[]
  /** A value an epoch for `loss`, for each metric, and with validation data for `val_loss` and the like. */
  readonly history: Record<string, number[]>
}

const AUTO_YIELD_MILLISECONDS = 125

function withClassWeights(examples: Examples, classWeight: unknown): Examples {
  if (classWeight === undefined) return examples
  const { y } = examples
  if (typeof classWeight !== 'object' || y.rank > 2) {
    throw invalid(
      `fit: classWeight is an object, as { 0: 1, 1: 5 }, for labels of one class an example (${typeOf(y)}).`,
    )
  }
  const classes = valuesOf(y.rank === 2 && y.dims[1] > 1 ? argMax(y, 1) : y)
  const weights = Array.from<number | bigint, number>(classes, (label) => {
    const weight = (classWeight as Record<number, number>)[Number(label)]
    if (Number.isFinite(weight)) return weight
    throw invalid(`fit: the labels have the class ${label}, whose classWeight is ${describeValue(weight)}.`)
  })
  return { ...examples, weights: tensor1d(weights) }
}

function holdOut(all: Examples, config: Config): [training: Examples, validation: Examples | undefined] {
  const [data, share] = [config.any('validationData'), config.fraction('validationSplit', 0)]
  if (data !== undefined) {
    if (!Array.isArray(data) || data.length !== 2)
      throw invalid(`fit: validationData must be [x, y], not ${describeValue(data)}.`)
    if (share > 0) throw invalid('fit: validationData would override validationSplit. Give only one of them.')
    return [all, toExamples('fit: validationData', data[0], data[1])]
  }
  if (share === 0) return [all, undefined]
  const count = all.x.dims[0]
  const kept = Math.floor(count * (1 - share))
  if (kept === 0 || kept === count)
    throw invalid(`fit: a validationSplit of ${share} leaves one side of ${count} examples empty.`)
  return [mapExamples(all, (rows) => rowsOf(rows, 0, kept)), mapExamples(all, (rows) => rowsOf(rows, kept, count))]
}

/** One call of `fit`. */
class Training {
  readonly #model: Sequential
  readonly #compiled: Compiled
  readonly #examples: Examples
  readonly #validation: Examples | undefined
  readonly #batchSize: number
  readonly #firstEpoch: number
  readonly #endEpoch: number
  readonly #shuffles: boolean
  readonly #isVerbose: boolean
  readonly #yieldEvery: 'batch' | 'epoch' | 'never' | number
  readonly #callbacks: readonly CustomCallbackArgs[]
  #lastYield = performance.now()

  constructor(model: Sequential, compiled: Compiled, all: Examples, config: Config) {
    this.#model = model
    this.#compiled = compiled
    const [examples, validation] = holdOut(all, config)
    this.#examples = withClassWeights(examples, config.any('classWeight'))
    this.#validation = validation
    this.#batchSize = config.count('batchSize', 32)
    this.#firstEpoch = config.count('initialEpoch', 0, 0)
    this.#endEpoch = config.count('epochs', 1, 0)
    this.#shuffles = config.flag('shuffle', true)
    this.#isVerbose = Boolean(config.choice('verbose', [0, 1, 2, false, true], 0))
    this.#callbacks = checkCallbacks(config.any('callbacks'))
    const yieldEvery =
      typeof config.any('yieldEvery') === 'number'
        ? config.nonNegative('yieldEvery')
        : config.choice('yieldEvery', ['auto', 'batch', 'epoch', 'never'], 'auto')
    this.#yieldEvery = yieldEvery === 'auto' ? AUTO_YIELD_MILLISECONDS : yieldEvery
  }

  async run(history: History): Promise<void> {
    // Validation data that does not fit should fail now, not after an epoch.
    if (this.#validation) this.#model.prepare(this.#validation.x.shape)
    for (const callback of this.#callbacks) callback.setModel?.(this.#model)
    for (const callback of this.#callbacks) await callback.onTrainBegin?.({})
    for (let epoch = this.#firstEpoch; epoch < this.#endEpoch && !this.#model.stopTraining; epoch++) {
      for (const callback of this.#callbacks) await callback.onEpochBegin?.(epoch, {})
      const logs = { ...(await this.#trainEpoch(epoch)), ...this.#validate() }
      history.epoch.push(epoch)
      for (const [name, value] of Object.entries(logs)) (history.history[name] ??= []).push(value)
      if (this.#isVerbose) {
        const results = Object.entries(logs).map(([name, value]) => `${name}=${value.toPrecision(4)}`)
        console.log(`Epoch ${epoch + 1}/${this.#endEpoch}: ${results.join(' ')}`)
      }
      for (const callback of this.#callbacks) await callback.onEpochEnd?.(epoch, logs)
      if (this.#yieldEvery === 'epoch') await this.#yield(epoch, 0, logs)
    }
    for (const callback of this.#callbacks) await callback.onTrainEnd?.({})
  }

  #named(results: readonly number[], prefix: string = ''): Logs {
    return Object.fromEntries(this.#model.metricsNames.map((name, index) => [prefix + name, results[index]]))
  }

  async #trainEpoch(epoch: number): Promise<Logs> {
    const count = this.#examples.x.dims[0]
    // Each epoch shuffles from the same start, so that a resumed run needs only the random state to repeat it.
    const order = this.#shuffles && count > this.#batchSize ? countTo(count) : undefined
    if (order) shuffle(order)
    let totals: number[] = []
    let seen = 0
    for (let batch = 0; seen < count; batch++) {
      const size = Math.min(this.#batchSize, count - seen)
      for (const callback of this.#callbacks) await callback.onBatchBegin?.(batch, {})
      const indices = order && setting(order.slice(seen, seen + size))
      const pick = (all: Tensor): Tensor => (indices ? gather(all, indices) : rowsOf(all, seen, size))
      const results = trainOnBatch(this.#model, this.#compiled, mapExamples(this.#examples, pick))
      totals = results.map((result, index) => (totals[index] ?? 0) + result * size)
      seen += size

      const logs = { batch, size, ...this.#named(results) }
      for (const callback of this.#callbacks) await callback.onBatchEnd?.(batch, logs)
      const isDue = typeof this.#yieldEvery === 'number' && performance.now() - this.#lastYield >= this.#yieldEvery
      if (isDue || this.#yieldEvery === 'batch') await this.#yield(epoch, batch, logs)
      if (this.#model.stopTraining) break
    }
    return this.#named(totals.map((total) => total / seen))
  }

  #validate(): Logs {
    if (this.#validation === undefined) return {}
    const results = evaluate(this.#model, this.#compiled, this.#validation, this.#batchSize)
    return this.#named(
      results.map((result) => result.item()),
      'val_',
    )
  }

  async #yield(epoch: number, batch: number, logs: Logs): Promise<void> {
    for (const callback of this.#callbacks) await callback.onYield?.(epoch, batch, logs)
    await nextTurn()
    this.#lastYield = performance.now()
  }
}

/** Trains, and adds to `history` after each epoch, so that an error or an interrupt keeps what came before it. */
export function fit(
  model: Sequential,
  compiled: Compiled,
  all: Examples,
  args: unknown,
  history: History,
): Promise<void> {
  return Config.read('sequential().fit', args, (config) => new Training(model, compiled, all, config)).run(history)
}
