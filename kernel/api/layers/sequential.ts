import { badState, describeValue, invalid } from '../../runtime/errors.ts'
import type { Scalar, Tensor } from '../../runtime/tensor.ts'
import type { Variable } from '../../runtime/variable.ts'
import { badArgument } from '../arguments.ts'
import { concat } from '../functions/joining.ts'
import type { Optimizer } from '../train/optimizer.ts'
import { evaluate, type ModelData, rowsOf, toExamples, toInputs, trainOnBatch } from './batches.ts'
import { compile, type Compiled, type ModelCompileArgs, toOptimizer } from './compile.ts'
import { Config, lacks } from './config.ts'
import { fit, type History, type ModelFitArgs } from './fit.ts'
import { type ApplyArgs, formatLayerShape, Layer, type LayerShape, shapesAgree } from './layer.ts'
import { Recurrent } from './recurrent.ts'
import { summarize } from './summary.ts'

export interface SequentialArgs {
  layers?: readonly Layer[]
  name?: string
}

export interface ModelPredictArgs {
  /** How many examples go through the model at once. It bounds the memory used. */
  batchSize?: number
  verbose?: false | 0
}

/** Prediction does not depend on the batch size, so it is large enough to be quick and small enough to fit. */
const PREDICT_BATCH_SIZE = 256

const USE_TENSORS = 'Put the data in tensors and use fit or evaluate, or call trainOnBatch in a loop of your own'

function readBatchSize(method: string, args: unknown, fallback: number): number {
  return Config.read(`sequential().${method}`, args, (config) => {
    config.choice('verbose', [0, false], 0)
    return config.count('batchSize', fallback)
  })
}

/** Layers that each take the output of the one before. It is a layer itself, so models nest. */
export class Sequential extends Layer {
  /** Set this in a callback to end `fit` after the current batch. */
  stopTraining: boolean = false
  /** What the latest `fit` has logged so far. */
  history: History | undefined
  readonly #layers: Layer[] = []
  /** The shape that each layer gives, once that of the input is known. */
  #outputShapes: LayerShape[] = []
  #compiled: Compiled | undefined
  #isFitting = false

  constructor(args: SequentialArgs = {}) {
    if (Array.isArray(args)) throw invalid('tf.sequential takes its layers in an object, as tf.sequential({ layers }).')
    const [name, layers] = Config.read('sequential', args, (config) => [config.any('name'), config.any('layers') ?? []])
    super({ name: name as string | undefined })
    if (!Array.isArray(layers)) throw badArgument('sequential', 'layers', 'an array', layers)
    for (const layer of layers) this.add(layer as Layer)
  }

  get layers(): Layer[] {
    return this.#layers.slice()
  }

  /** What a model keeps in private fields, read without running a subclass's code. @internal */
  static heldBy(model: Sequential): [key: string, value: unknown][] {
    return Object.entries({ layers: model.#layers, optimizer: model.#compiled?.optimizer })
  }

  /** Appends a layer. If the first has an `inputShape`, each layer's weights are made as it is added. */
  add(layer: Layer): void {
    if (!(layer instanceof Layer) || layer === this) {
      throw invalid(`add takes a layer, as tf.layers.dense({ units: 8 }) makes, but got ${describeValue(layer)}.`)
    }
    if (layer instanceof Recurrent && layer.returnState) {
      throw this.error(`"${layer.name}" has returnState, but a sequential model passes on one tensor. Use its apply.`)
    }
    if (this.#layers.some((other) => other !== layer && other.name === layer.name)) {
      throw this.error(`it already has a layer named "${layer.name}". Names key a checkpoint, so they must differ.`)
    }
    const latest = this.#outputShapes.at(-1)
    if (latest !== undefined) this.#outputShapes.push(this.#connect(layer, latest))
    if (!this.trainable) layer.trainable = false
    this.#layers.push(layer)
    if (this.#layers.length > 1 || layer.declaredShape === undefined) return
    this.declaredShape = layer.declaredShape
    try {
      this.prepare(this.declaredShape)
    } catch (error) {
      this.#layers.pop()
      this.declaredShape = undefined
      throw error
    }
  }

  #connect(layer: Layer, shape: LayerShape): LayerShape {
    const declared = layer.declaredShape
    // Programs for TensorFlow.js often carry a stale inputShape on a later layer, and run there with a warning too.
    if (declared?.some((size) => size !== null) && !shapesAgree(declared, shape)) {
      console.warn(`"${layer.name}" is given ${formatLayerShape(shape)}, so its inputShape is wrong. Remove it.`)
    }
    layer.prepare(shape)
    return layer.computeOutputShape(shape)
  }

  /** Finds a layer by its name or its position. */
  getLayer(nameOrIndex: string | number | null | undefined, index?: number): Layer {
    const wanted = index ?? nameOrIndex
    const layer = typeof wanted === 'number' ? this.#layers[wanted] : this.#layers.find(({ name }) => name === wanted)
    if (layer !== undefined) return layer
    throw this.error(
      `it has no layer ${describeValue(wanted)}, only ${this.#layers.map(({ name }) => name).join(', ')}.`,
    )
  }

  /** @internal */
  protected override checkInput(shape: LayerShape): void {
    if (this.#layers.length === 0)
      throw badState('The model has no layers. Add one with model.add(tf.layers.dense(…)).')
    if (this.declaredShape === undefined || shapesAgree(this.declaredShape, shape)) return
    throw this.error(
      `it takes batches of shape ${formatLayerShape(this.declaredShape)}, but got ${formatLayerShape(shape)}. ` +
        'The first axis counts the examples, and inputShape gives the rest.',
    )
  }

  /** Makes the weights for batches of a shape such as [null, 784]. It is needed only if no `inputShape` was given. */
  override build(inputShape?: LayerShape): void {
    let shape = inputShape!
    this.#outputShapes = this.#layers.map((layer) => (shape = this.#connect(layer, shape)))
  }

  /** The shape of a batch, in the form that TensorFlow.js's programs read it: `model.inputs[0].shape`. */
  get inputs(): { shape: LayerShape }[] {
    this.requireWeights('model.inputs')
    return [{ shape: this.builtShape!.slice() }]
  }

  /** The same for `outputShape`. */
  get outputs(): { shape: LayerShape }[] {
    return [{ shape: this.outputShape }]
  }

  override computeOutputShape(inputShape: LayerShape): LayerShape {
    return this.#layers.reduce((shape, layer) => layer.computeOutputShape(shape), inputShape)
  }

  call(x: Tensor, { training }: ApplyArgs): Tensor {
    return this.#layers.reduce((input, layer) => layer.apply(input, { training }), x)
  }

  /** Unnamed layers go by their class and their place among its others, which adding a dropout does not move. @internal */
  override parts(): [string, Variable | Layer][] {
    const counts = new Map<string, number>()
    return this.#layers.map((layer) => {
      if (layer.hasGivenName) return [layer.name, layer]
      const kind = layer.getClassName()
      counts.set(kind, (counts.get(kind) ?? 0) + 1)
      return [`${kind}#${counts.get(kind)}`, layer]
    })
  }

  /** Chooses the optimizer, the loss and the metrics for `fit` and `evaluate`. */
  compile(args: ModelCompileArgs): void {
    if (this.#isFitting)
      throw badState('compile cannot be called during fit. Set model.optimizer.learningRate instead.')
    this.#compiled = compile(args)
  }

  #requireCompiled(action: string): Compiled {
    if (this.#compiled !== undefined) return this.#compiled
    throw badState(`${action} needs a compiled model. Call model.compile({ optimizer, loss }) first.`)
  }

  /** The optimizer that `compile` chose. */
  get optimizer(): Optimizer {
    return this.#requireCompiled('model.optimizer').optimizer
  }

  set optimizer(optimizer: Optimizer) {
    this.#requireCompiled('model.optimizer').optimizer = toOptimizer(optimizer)
  }

  /** 'loss' and the names of the metrics, in the order in which `evaluate` gives them. */
  get metricsNames(): string[] {
    return this.#compiled ? ['loss', ...this.#compiled.metrics.keys()] : []
  }

  /** Trains on the rows of `x` and `y` in minibatches. */
  async fit(x: ModelData, y: ModelData, args: ModelFitArgs = {}): Promise<History> {
    const compiled = this.#requireCompiled('fit')
    if (this.#isFitting) throw badState('The model is already being fitted. Is an await missing before fit?')
    const examples = toExamples('fit', x, y)
    this.prepare(examples.x.shape)
    const history: History = (this.history = { epoch: [], history: {} })
    this.stopTraining = false
    this.#isFitting = true
    try {
      await fit(this, compiled, examples, args, history)
      return history
    } finally {
      this.#isFitting = false
    }
  }

  /** Takes one optimizer step on all the rows. It gives the loss, or if there are metrics, the loss and then those. */
  async trainOnBatch<Result extends number | number[] = number | number[]>(
    x: ModelData,
    y: ModelData,
  ): Promise<Result> {
    const results = trainOnBatch(this, this.#requireCompiled('trainOnBatch'), toExamples('trainOnBatch', x, y))
    return (results.length === 1 ? results[0] : results) as Result
  }

  /** The mean loss without penalties, or if there are metrics, the loss and then those. Batches have 32 rows by default. */
  evaluate(x: ModelData, y: ModelData, args: ModelPredictArgs = {}): Scalar | Scalar[] {
    const compiled = this.#requireCompiled('evaluate')
    const results = evaluate(this, compiled, toExamples('evaluate', x, y), readBatchSize('evaluate', args, 32))
    return results.length === 1 ? results[0] : results
  }

  /** The output for each row of `x`, with dropout off. A tape can differentiate it. */
  predict(x: ModelData, args: ModelPredictArgs = {}): Tensor {
    const inputs = toInputs('predict: x', x)
    const batchSize = readBatchSize('predict', args, PREDICT_BATCH_SIZE)
    this.prepare(inputs.shape)
    if (inputs.dims[0] <= batchSize) return this.apply(inputs)
    const outputs: Tensor[] = []
    for (let start = 0; start < inputs.dims[0]; start += batchSize)
      outputs.push(this.apply(rowsOf(inputs, start, batchSize)))
    return concat(outputs)
  }

  /** `predict` with all the rows as one batch. */
  predictOnBatch(x: ModelData): Tensor {
    return this.apply(toInputs('predictOnBatch: x', x))
  }

  /**
   * Logs a table of the layers, their output shapes and their numbers of parameters.
   * @param lineLength The least width of the table.
   * @param positions Where the first two columns end, in characters or as shares of `lineLength`.
   */
  summary(
    lineLength?: number | null,
    positions?: readonly number[] | null,
    printFn: (line: string) => void = console.log,
  ): void {
    if (typeof printFn !== 'function') throw badArgument('sequential().summary', 'printFn', 'a function', printFn)
    this.requireWeights('summary')
    for (const line of summarize(this, this.#outputShapes, lineLength ?? 0, positions ?? [])) printFn(line)
  }

  /** @internal */
  save(): never {
    throw lacks('model.save', 'Use await tf.io.saveCheckpoint(path, { model }), and loadCheckpoint to read it back')
  }

  /** @internal */
  fitDataset(): never {
    throw lacks('model.fitDataset', USE_TENSORS)
  }

  /** @internal */
  evaluateDataset(): never {
    throw lacks('model.evaluateDataset', USE_TENSORS)
  }

  /** @internal */
  toJSON(): never {
    return this.getConfig()
  }
}

/**
 * A model that is a stack of layers.
 *
 * ```ts
 * const model = tf.sequential({ layers: [tf.layers.dense({ units: 1, inputShape: [1] })] })
 * model.compile({ optimizer: 'sgd', loss: 'meanSquaredError' })
 * await model.fit(xs, ys, { epochs: 100 })
 * ```
 */
export function sequential(args?: SequentialArgs): Sequential {
  return new Sequential(args)
}
