import { formatShape, sameShape } from '../../../shared/shape.ts'
import { describeValue } from '../../runtime/errors.ts'
import { scope } from '../../runtime/scope.ts'
import { Tensor, typeOf } from '../../runtime/tensor.ts'
import { add, mul, sub } from '../functions/arithmetic.ts'
import { ones, zeros } from '../functions/creation.ts'
import { concat, split, stack, unstack } from '../functions/joining.ts'
import { dropout } from '../functions/networks.ts'
import { matMul } from '../functions/products.ts'
import { type Activation, type ActivationOption, readActivation } from './activations.ts'
import { Config } from './config.ts'
import { type KernelArgs, project, readBiasRecipe } from './core.ts'
import type { Initializer } from './initializers.ts'
import { type ApplyArgs, Layer, type LayerShape } from './layer.ts'
import { type InitializerOption, readRecipe, type RegularizerOption, type WeightRecipe } from './weight.ts'

export interface SimpleRNNLayerArgs extends KernelArgs {
  /** The size of the state and of the output. */
  units: number
  /** The default is 'tanh'. */
  activation?: ActivationOption
  /** The default is 'orthogonal'. */
  recurrentInitializer?: InitializerOption
  recurrentRegularizer?: RegularizerOption
  /** The share of the input's features to zero in training. A sequence keeps one mask for all its steps. */
  dropout?: number
  /** The same for the state, where it meets the recurrent kernel. */
  recurrentDropout?: number
  /** Whether to give every step's output, as [batch, time, units], and not only the last. */
  returnSequences?: boolean
  /** Makes `apply` give `[output, ...finalStates]`. */
  returnState?: boolean
  /** Reads the sequence from its end. The outputs come in the order of reading. */
  goBackwards?: boolean
  /** Eager execution always unrolls, so both values give the same result. */
  unroll?: boolean
  /** With `inputLength`, short for `inputShape: [inputLength, inputDim]`. */
  inputDim?: number
  inputLength?: number
}

export interface GRULayerArgs extends SimpleRNNLayerArgs {
  /** The gates' activation. The default is 'hardSigmoid', as in TensorFlow.js. Keras uses 'sigmoid'. */
  recurrentActivation?: ActivationOption
  /** Both values give the same result, as in TensorFlow.js. */
  implementation?: 1 | 2
}

export interface LSTMLayerArgs extends GRULayerArgs {
  /** Starts the forget gate's bias at 1, which helps to learn long sequences. The default is false. */
  unitForgetBias?: boolean
}

export interface RecurrentApplyArgs extends ApplyArgs {
  /** The states before the first step, each [batch, units]. An LSTM has two, h and c. The default is zeros. */
  initialState?: Tensor | readonly Tensor[]
}

/** A recurrent layer with `returnState`, whose `apply` gives the output and then the final states. */
export type StateReturningLayer = Omit<Recurrent, 'apply'> & {
  apply(input: Tensor, args?: RecurrentApplyArgs): Tensor[]
}

/**
 * One step, from the input's share of the gates and the old states to the new states, of which the first is the output.
 * `h` is the old output after recurrent dropout.
 */
type Step = (input: Tensor, h: Tensor, states: readonly Tensor[]) => Tensor[]

/** A layer that carries a state along the time axis of [batch, time, features]. */
export abstract class Recurrent extends Layer {
  readonly units: number
  readonly returnSequences: boolean
  readonly returnState: boolean
  /** @internal */
  protected readonly activation: Activation
  /** @internal */
  protected biasRecipe: WeightRecipe | undefined
  readonly #gateCount: number
  readonly #stateCount: number
  readonly #goesBackwards: boolean
  readonly #inputDropout: number
  readonly #stateDropout: number
  readonly #kernelRecipe: WeightRecipe
  readonly #recurrentRecipe: WeightRecipe
  #kernel!: Tensor
  #recurrentKernel!: Tensor
  #bias: Tensor | undefined

  /** @internal */
  constructor(config: Config, gateCount: number, stateCount: number) {
    super(config)
    this.#gateCount = gateCount
    this.#stateCount = stateCount
    this.units = config.count('units')
    this.activation = readActivation(config, 'activation', 'tanh')
    this.returnSequences = config.flag('returnSequences', false)
    this.returnState = config.flag('returnState', false)
    this.#goesBackwards = config.flag('goBackwards', false)
    this.#inputDropout = config.fraction('dropout', 0)
    this.#stateDropout = config.fraction('recurrentDropout', 0)
    this.#kernelRecipe = readRecipe(config, 'kernel', 'glorotNormal')
    this.#recurrentRecipe = readRecipe(config, 'recurrent', 'orthogonal')
    this.biasRecipe = readBiasRecipe(config)
    config.flag('unroll', true)
    const [length, features] = [config.optionalCount('inputLength'), config.optionalCount('inputDim')]
    if (features !== undefined) this.declaredShape ??= [null, length ?? null, features]
  }

  /** Does the work that all the steps of a call share. @internal */
  protected abstract makeStep(recurrentKernel: Tensor): Step

  /** @internal */
  protected override checkInput(shape: LayerShape): void {
    if (shape.length === 2) {
      throw this.error(
        'it takes [batch, time, features], but the input has two axes. ' +
          'If it follows another recurrent layer, give that one returnSequences: true.',
      )
    }
    this.expectAxes(shape, ['batch', 'time', 'features'], [-1])
    if (shape[1] === 0) throw this.error('the sequences have no steps.')
  }

  override build(shape: LayerShape): void {
    const width = this.units * this.#gateCount
    this.#kernel = this.addFromRecipe('kernel', [shape[2]!, width], this.#kernelRecipe)
    this.#recurrentKernel = this.addFromRecipe('recurrent_kernel', [this.units, width], this.#recurrentRecipe)
    this.#bias = this.biasRecipe && this.addFromRecipe('bias', [width], this.biasRecipe)
  }

  override computeOutputShape([batch, time]: LayerShape): LayerShape {
    return this.returnSequences ? [batch, time, this.units] : [batch, this.units]
  }

  /** Runs the layer on a batch of sequences. The initial states may also follow the input in an array. */
  override apply(input: Tensor | readonly Tensor[], args: RecurrentApplyArgs = {}): Tensor {
    const [x, ...states] = this.tensorsOf(input, 1 + this.#stateCount)
    const checked = Config.read('layers.Layer.apply', args, (config) => ({
      training: config.flag('training', false),
      initialState: config.any('initialState') as Tensor[] | undefined,
    }))
    if (states.length > 0 && checked.initialState) throw this.error('it was given initial states in two ways.')
    if (states.length > 0) checked.initialState = states
    const results = this.run(x, () => this.#unroll(x, checked))
    // The factories give such a layer the type StateReturningLayer.
    return this.returnState ? (results as unknown as Tensor) : results[0]
  }

  call(x: Tensor, args: RecurrentApplyArgs): Tensor {
    return this.#unroll(x, args)[0]
  }

  #initialStates(given: RecurrentApplyArgs['initialState'], batch: number): Tensor[] {
    const shape = [batch, this.units]
    if (given === undefined) return Array.from({ length: this.#stateCount }, () => zeros(shape, this.dtype))
    const states = [given].flat()
    const fits = (state: unknown): boolean => state instanceof Tensor && sameShape(state.dims, shape)
    if (states.length === this.#stateCount && states.every(fits)) return states
    const got = states.map((state) => (state instanceof Tensor ? typeOf(state) : describeValue(state))).join(', ')
    const count = this.#stateCount === 1 ? 'one tensor' : 'two tensors, h and c,'
    throw this.error(`initialState must be ${count} of shape ${formatShape(shape)}, but is ${got || 'empty'}.`)
  }

  /** The output, and then the final states. */
  #unroll(x: Tensor, { training, initialState }: RecurrentApplyArgs): Tensor[] {
    const [batch, time, features] = x.dims
    let states = this.#initialStates(initialState, batch)
    const mask = (shape: number[], rate: number): Tensor | undefined =>
      training && rate > 0 ? dropout(ones(shape, this.dtype), rate) : undefined
    const inputMask = mask([batch, 1, features], this.#inputDropout)
    const stateMask = mask([batch, this.units], this.#stateDropout)
    // The input's share does not depend on the state, so one product serves all the steps.
    const inputs = unstack(project(inputMask ? mul(x, inputMask) : x, this.#kernel, this.#bias), 1)
    const step = this.makeStep(this.#recurrentKernel)
    const outputs: Tensor[] = []
    for (let count = 0; count < time; count++) {
      const t = this.#goesBackwards ? time - 1 - count : count
      states = scope(`step ${t}`, () => step(inputs[t], stateMask ? mul(states[0], stateMask) : states[0], states))
      outputs.push(states[0])
    }
    return [this.returnSequences ? stack(outputs, 1) : states[0], ...states]
  }
}

export class SimpleRNN extends Recurrent {
  constructor(config: Config) {
    super(config, 1, 1)
  }

  /** @internal */
  protected makeStep(recurrentKernel: Tensor): Step {
    return (input, h) => [this.activation(add(input, matMul(h, recurrentKernel)))]
  }
}

function readGateActivation(config: Config): Activation {
  config.choice('implementation', [1, 2], 2)
  return readActivation(config, 'recurrentActivation', 'hardSigmoid')
}

/** The kernels' columns are the update gate, the reset gate and the candidate. */
export class GRU extends Recurrent {
  readonly #gate: Activation

  constructor(config: Config) {
    super(config, 3, 1)
    this.#gate = readGateActivation(config)
  }

  /** @internal */
  protected makeStep(recurrentKernel: Tensor): Step {
    const widths = [2 * this.units, this.units]
    const [gateKernel, candidateKernel] = split(recurrentKernel, widths, 1)
    return (input, h, [previous]) => {
      const [gateInput, candidateInput] = split(input, widths, 1)
      const [update, reset] = split(add(gateInput, matMul(h, gateKernel)), 2, 1).map((sums) => this.#gate(sums))
      const candidate = this.activation(add(candidateInput, matMul(mul(reset, h), candidateKernel)))
      return [add(mul(update, previous), mul(sub(1, update), candidate))]
    }
  }
}

function withUnitForgetBias(others: Initializer, units: number): Initializer {
  return {
    apply: (_, dtype) => concat([others.apply([units], dtype), ones([units], dtype), others.apply([2 * units], dtype)]),
  }
}

/** The kernels' columns are the input gate, the forget gate, the candidate and the output gate. */
export class LSTM extends Recurrent {
  readonly #gate: Activation

  constructor(config: Config) {
    super(config, 4, 2)
    this.#gate = readGateActivation(config)
    if (config.flag('unitForgetBias', false) && this.biasRecipe) {
      this.biasRecipe = { ...this.biasRecipe, initializer: withUnitForgetBias(this.biasRecipe.initializer, this.units) }
    }
  }

  /** @internal */
  protected makeStep(recurrentKernel: Tensor): Step {
    return (input, h, [, previousCell]) => {
      const [write, keep, candidate, read] = split(add(input, matMul(h, recurrentKernel)), 4, 1)
      const cell = add(mul(this.#gate(keep), previousCell), mul(this.#gate(write), this.activation(candidate)))
      return [mul(this.#gate(read), this.activation(cell)), cell]
    }
  }
}
