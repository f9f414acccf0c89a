import { type DType, DTYPES, isFloat } from '../../../shared/dtype.ts'
import { formatShape, sameShape } from '../../../shared/shape.ts'
import { isRecord } from '../../autodiff/structure.ts'
import { badState, describeValue, invalid, type TapescopeError } from '../../runtime/errors.ts'
import { withObservers } from '../../runtime/observers.ts'
import { onDevice } from '../../runtime/placement.ts'
import { drawingWeights } from '../../runtime/random.ts'
import { scope } from '../../runtime/scope.ts'
import { assertTensor, Tensor, typeOf } from '../../runtime/tensor.ts'
import { Variable } from '../../runtime/variable.ts'
import { badArgument } from '../arguments.ts'
import { clone } from '../functions/identity.ts'
import { rememberVariable } from '../named-variables.ts'
import { inDType } from '../operands.ts'
import { Config, lacks } from './config.ts'
import type { Regularizer } from './regularizers.ts'
import {
  type InitializerOption,
  LayerVariable,
  type RegularizerOption,
  toInitializer,
  toRegularizer,
} from './weight.ts'
import type { WeightRecipe } from './weight.ts'

/** A shape that starts with the batch axis, and has null for each size that may vary. */
export type LayerShape = (number | null)[]

/** The options that every layer takes. */
export interface LayerArgs {
  /** The shape of one example, without the batch axis. With it, a model's weights exist before any data is seen. */
  inputShape?: readonly (number | null)[]
  /** `inputShape` with the batch axis in front. */
  batchInputShape?: readonly (number | null)[]
  /** The size of the batch axis that goes in front of `inputShape`. */
  batchSize?: number
  /** The dtype of the weights, if it is a float dtype. The default is float32. */
  dtype?: DType
  /** Names the layer's scope and its variables, and is its key in a model's checkpoint. */
  name?: string
  trainable?: boolean
  /** The first values of the weights, in the order of `layer.weights`. */
  weights?: readonly Tensor[]
}

export interface ApplyArgs {
  /** Turns on dropout, and makes batch normalization use and learn the batch's statistics. The default is false. */
  training?: boolean
}

interface OwnWeight {
  readonly key: string
  readonly variable: Variable
  readonly regularizer: Regularizer | undefined
}

/** The variables that are not trainable only because their layer is not, unlike a moving mean. */
const frozen = new WeakSet<Variable>()

const layerCounts = new Map<string, number>()

/** TensorFlow.js's names, such as `max_pooling2d_MaxPooling2D1`. */
function automaticName(className: string): string {
  const count = (layerCounts.get(className) ?? 0) + 1
  layerCounts.set(className, count)
  return `${className.replace(/([a-z])([A-Z])/g, '$1_$2').toLowerCase()}_${className}${count}`
}

export function formatLayerShape(shape: readonly (number | null)[]): string {
  return `[${shape.map(String).join(',')}]`
}

/** Whether two shapes agree wherever both know a size, the batch axis aside. */
export function shapesAgree(a: readonly (number | null)[], b: readonly (number | null)[]): boolean {
  return a.length === b.length && a.every((size, axis) => axis === 0 || (size ?? b[axis]) === (b[axis] ?? size))
}

/** What an array, a plain object or a map holds, by key. Anything else holds nothing. */
function membersOf(holder: unknown): Iterable<[unknown, unknown]> {
  if (Array.isArray(holder) || holder instanceof Map) return holder.entries()
  return isRecord(holder) ? Object.entries(holder) : []
}

/**
 * A function with weights, which it makes when it first learns the shape of its input. To write your own, extend this
 * with `call`, and if need be `build` and `computeOutputShape`. Layers and variables in its fields count as its own,
 * also inside arrays, plain objects and maps.
 */
export abstract class Layer {
  readonly name: string
  /** The dtype of the weights. */
  readonly dtype: DType
  /** Whether the weights exist yet. */
  built: boolean = false
  /** @internal */
  readonly hasGivenName: boolean
  /** The input shape that the options declare. @internal */
  declaredShape: LayerShape | undefined
  /** The shape that the weights were made for. @internal */
  protected builtShape: LayerShape | undefined
  #trainable: boolean
  #firstWeights: readonly Tensor[] | undefined
  readonly #added: OwnWeight[] = []
  readonly #makeWeights: (shape: LayerShape) => void

  constructor(args?: LayerArgs)
  /** @internal */
  constructor(args: Config)
  constructor(args?: LayerArgs | Config) {
    const config = args instanceof Config ? args : new Config('layers.Layer', args)
    const name = config.any('name')
    if (name !== undefined && (typeof name !== 'string' || name === '')) {
      throw badArgument(config.caller, 'name', 'a string', name)
    }
    this.hasGivenName = name !== undefined
    this.name = name ?? automaticName(this.getClassName())
    const dtype = config.choice('dtype', DTYPES, 'float32')
    this.dtype = isFloat(dtype) ? dtype : 'float32'
    this.#trainable = config.flag('trainable', true)
    this.#firstWeights = config.any('weights') as Tensor[] | undefined
    const [example, batchSize] = [config.sizes('inputShape'), config.optionalCount('batchSize')]
    this.declaredShape = config.sizes('batchInputShape') ?? (example && [batchSize ?? null, ...example])
    // Subclasses override `build`, and programs call it too. Such a call must count as the one build that a layer has.
    this.#makeWeights = this.build.bind(this)
    const build = (shape: LayerShape | undefined = this.declaredShape): void => {
      if (!Array.isArray(shape)) throw this.error('build needs the shape of a batch, such as [null, 784].')
      this.prepare(shape)
    }
    Object.defineProperty(this, 'build', { value: build, writable: true })
    const outputShapeFor = this.computeOutputShape.bind(this)
    const computeOutputShape = (shape: LayerShape): LayerShape => {
      if (Array.isArray(shape) && (shape.length > 0 || this.builtShape?.length === 0)) return outputShapeFor(shape)
      throw this.error('computeOutputShape needs the shape of a batch, such as [null, 784].')
    }
    Object.defineProperty(this, 'computeOutputShape', { value: computeOutputShape, writable: true })
  }

  /** Makes the weights, with `addWeight`. It runs once: before the first `call`, or when you call it. */
  build(_inputShape: LayerShape): void {}

  /** Computes the output. Use `apply` to run a layer. */
  abstract call(input: Tensor, args: ApplyArgs): Tensor

  /** The shape of the output for that of an input. By default they are the same. */
  computeOutputShape(inputShape: LayerShape): LayerShape {
    return inputShape
  }

  /** Runs the layer on a batch, in a scope that has the layer's name. */
  apply(input: Tensor | readonly Tensor[], args: ApplyArgs = {}): Tensor {
    const [x] = this.tensorsOf(input, 1)
    const training = Config.read('layers.Layer.apply', args, (config) => config.flag('training', false))
    return this.run(x, () => {
      const output = this.call(x, { training })
      // A layer that passes its input on must not hand back something that a later assignment would change.
      return output instanceof Variable ? clone(output) : output
    })
  }

  getClassName(): string {
    return this.constructor.name
  }

  /** Whether training changes the weights. Setting it also sets that of each variable and inner layer. */
  get trainable(): boolean {
    return this.#trainable
  }

  set trainable(trainable: boolean) {
    if (typeof trainable !== 'boolean') throw this.error(`trainable is true or false, not ${describeValue(trainable)}.`)
    for (const layer of this.#family()) layer.#trainable = trainable
    for (const variable of this.#variables()) {
      if (variable.trainable && !trainable) frozen.add(variable)
      variable.trainable = trainable && (frozen.delete(variable) || variable.trainable)
    }
  }

  /** The variables that training changes: the sources for `tape.gradient`, or the `varList` for `minimize`. */
  get trainableWeights(): LayerVariable[] {
    return this.#variables().filter((variable) => variable.trainable)
  }

  get nonTrainableWeights(): LayerVariable[] {
    return this.#variables().filter((variable) => !variable.trainable)
  }

  /** The trainable weights, and then the others. */
  get weights(): LayerVariable[] {
    return [...this.trainableWeights, ...this.nonTrainableWeights]
  }

  /** The shape of the output for the input that the layer was built for. */
  get outputShape(): LayerShape {
    this.requireWeights('outputShape')
    return this.computeOutputShape(this.builtShape!)
  }

  /** The values that the weights have now. Later training does not change them. */
  getWeights(trainableOnly: boolean = false): Tensor[] {
    const weights = trainableOnly ? this.trainableWeights : this.weights
    // Parallel weights are out of reach anywhere but on their own device.
    const copy = (weight: Tensor): Tensor =>
      weight.home.spread ? onDevice(weight.home, () => clone(weight)) : clone(weight)
    return withObservers([], () => weights.map(copy))
  }

  /** Assigns every weight, in the order of `getWeights()`. If any value does not fit, nothing changes. */
  setWeights(values: readonly Tensor[]): void {
    this.requireWeights('setWeights')
    const { weights } = this
    if (!Array.isArray(values) || values.length !== weights.length) {
      const names = weights.map((weight) => weight.name).join(', ')
      throw this.error(`it has ${weights.length} weights (${names}), but was given ${describeValue(values)}.`)
    }
    const fitted = weights.map((weight, index) => {
      const value: unknown = values[index]
      assertTensor(value, `The value for ${weight.name}`)
      if (sameShape(value.dims, weight.dims)) return withObservers([], () => inDType(clone(value), weight.dtype))
      throw this.error(`${weight.name} has shape ${formatShape(weight.dims)}, but value ${index} is ${typeOf(value)}.`)
    })
    weights.forEach((weight, index) => weight.assign(fitted[index]))
  }

  /** The number of elements in all the weights. */
  countParams(): number {
    this.requireWeights('countParams')
    return this.weights.reduce((count, weight) => count + weight.size, 0)
  }

  /** The regularizers' penalties, a scalar each. `fit` adds them to the loss, and a loop of your own should too. */
  calculateLosses(): Tensor[] {
    return [...this.#family()].flatMap((layer) =>
      layer.#added.flatMap(({ variable, regularizer }) =>
        regularizer ? [scope(`${variable.name} penalty`, () => regularizer.apply(variable))] : [],
      ),
    )
  }

  /** @internal */
  getConfig(): never {
    throw lacks('getConfig', 'A model is the code that builds it: save its weights with tf.io.saveCheckpoint')
  }

  /** @internal */
  resetStates(): never {
    throw lacks('stateful layers', 'Set returnState, and pass the state back as apply(x, { initialState })')
  }

  /** Does nothing: weights are garbage collected. */
  dispose(): void {}

  /** Makes a variable named `layer/name`. Call it in `build`. */
  protected addWeight(
    name: string,
    shape: readonly number[],
    dtype?: DType | null,
    initializer?: InitializerOption | null,
    regularizer?: RegularizerOption | null,
    trainable: boolean = true,
  ): LayerVariable {
    if (this.#added.some(({ key }) => key === name)) throw this.error(`it already has a weight named "${name}".`)
    const start = toInitializer(`The initializer of ${name}`, initializer ?? 'zeros')
    const initial: unknown = withObservers([], () => start.apply(shape, dtype ?? this.dtype))
    assertTensor(initial, `What the initializer of ${this.name}/${name} returns`)
    if (!sameShape(initial.dims, shape)) {
      throw this.error(`${name} has shape ${formatShape(shape)}, but its initializer gave ${typeOf(initial)}.`)
    }
    const variable = new LayerVariable(initial, trainable && this.#trainable, `${this.name}/${name}`)
    rememberVariable(variable)
    if (trainable && !this.#trainable) frozen.add(variable)
    const penalty = toRegularizer(`The regularizer of ${name}`, regularizer)
    this.#added.push({ key: name, variable, regularizer: penalty })
    return variable
  }

  /** @internal */
  protected addFromRecipe(name: string, shape: readonly number[], recipe: WeightRecipe): LayerVariable {
    return this.addWeight(name, shape, this.dtype, recipe.initializer, recipe.regularizer)
  }

  /** Throws if the layer cannot take an input of this shape. @internal */
  protected checkInput(_shape: LayerShape): void {}

  /** `axes` names each axis, and `fixed` lists those whose sizes the weights depend on. @internal */
  protected expectAxes(shape: LayerShape, axes: readonly string[], fixed: readonly number[] = []): void {
    const isOpen = axes.includes('…')
    const given = `the input has shape ${formatLayerShape(shape)}`
    if (isOpen ? shape.length < axes.length - 1 : shape.length !== axes.length) {
      throw this.error(`it takes [${axes.join(', ')}], but ${given}. Reshape it, or add an axis with expandDims.`)
    }
    for (const axis of fixed) {
      const [size, built] = [shape.at(axis), this.builtShape?.at(axis)]
      const which = axis === -1 ? 'the last axis' : `axis ${axis}`
      if (size == null) throw this.error(`it needs the size of ${which}, but ${given}.`)
      if (built != null && size !== built)
        throw this.error(`its weights are for ${built} values along ${which}, but ${given}.`)
    }
  }

  /** @internal */
  protected error(message: string): TapescopeError {
    return invalid(`Layer "${this.name}": ${message}`)
  }

  /** @internal */
  protected tensorsOf(input: unknown, most: number): Tensor[] {
    const inputs: unknown[] = Array.isArray(input) ? input : [input]
    if (inputs.length > 0 && inputs.length <= most && inputs.every((item) => item instanceof Tensor)) return inputs
    const expected = most === 1 ? 'one tensor' : `one to ${most} tensors`
    throw this.error(`apply takes ${expected}, but got ${describeValue(input)}. Make a tensor with tf.tensor.`)
  }

  /** Builds the layer for `x` if need be, and runs `body` in the layer's scope. @internal */
  protected run<T>(x: Tensor, body: () => T): T {
    this.prepare(x.shape)
    return scope(this.name, body)
  }

  /** Checks a shape, and makes the weights for it if there are none yet. @internal */
  prepare(shape: LayerShape): void {
    this.checkInput(shape)
    if (this.builtShape === undefined) this.#build(shape.length > 1 ? shape.with(0, null) : shape)
    if (this.#firstWeights !== undefined) this.setWeights(this.#firstWeights)
    this.#firstWeights = undefined
  }

  #build(shape: LayerShape): void {
    const kept = this.#added.length
    try {
      scope(this.name, () => drawingWeights(() => this.#makeWeights(shape)))
    } catch (error) {
      this.#added.length = kept
      throw error
    }
    this.builtShape = shape
    this.built = true
    // Inner layers did not exist yet when the constructor read the option.
    if (!this.#trainable) this.trainable = false
  }

  /** @internal */
  requireWeights(action: string): void {
    this.#buildIfDeclared()
    if (this.builtShape !== undefined) return
    throw badState(
      `${action} needs the weights of "${this.name}", which do not exist until the shape of its input is known. ` +
        'Give the first layer an inputShape, or apply it to a batch first.',
    )
  }

  /** The variables and inner layers, under keys that are the same in every run. @internal */
  parts(): [key: string, part: Variable | Layer][] {
    this.#buildIfDeclared()
    return [...this.#added.map(({ key, variable }): [string, Variable] => [key, variable]), ...this.#fields()]
  }

  /** The weights made with `addWeight`. Unlike `parts`, this builds nothing and runs no subclass's code. @internal */
  static weightsAddedTo(layer: Layer): [key: string, variable: Variable][] {
    return layer.#added.map(({ key, variable }) => [key, variable])
  }

  #buildIfDeclared(): void {
    if (this.builtShape === undefined && this.declaredShape !== undefined) this.prepare(this.declaredShape)
  }

  #fields(): [string, Variable | Layer][] {
    const found: [string, Variable | Layer][] = []
    const visited = new Set<unknown>()
    const visit = (value: unknown, path: string): void => {
      if (value instanceof Layer || value instanceof Variable) {
        if (!this.#added.some(({ variable }) => variable === value)) found.push([path, value])
      } else if (!visited.has(value)) {
        visited.add(value)
        for (const [key, member] of membersOf(value)) {
          if (typeof member === 'object') visit(member, `${path}/${String(key)}`)
        }
      }
    }
    for (const [key, value] of Object.entries(this)) visit(value, key)
    return found
  }

  /** This layer and all within it, each once. */
  #family(found: Set<Layer> = new Set()): Set<Layer> {
    found.add(this)
    for (const [, part] of this.parts()) if (part instanceof Layer && !found.has(part)) part.#family(found)
    return found
  }

  #variables(): LayerVariable[] {
    const parts = [...this.#family()].flatMap((layer) => layer.parts().map(([, part]) => part))
    return [...new Set(parts.filter((part) => part instanceof Variable))] as LayerVariable[]
  }
}
