import type { Tensor } from '../../runtime/tensor.ts'
import * as functions from '../functions/activations.ts'
import { add, mul } from '../functions/arithmetic.ts'
import { clipByValue, tanh } from '../functions/math.ts'
import { type Config, lookUp } from './config.ts'

export type Activation = (x: Tensor) => Tensor

type Squasher = 'softmax' | 'sigmoid'

const logitsByOutput = new WeakMap<Tensor, { squasher: Squasher; logits: Tensor }>()

function rememberingLogits(squasher: Squasher): Activation {
  return (logits) => {
    const output = functions[squasher](logits)
    logitsByOutput.set(output, { squasher, logits })
    return output
  }
}

/** What a layer's softmax or sigmoid made these probabilities from. Cross-entropy is exact only on the logits. */
export function logitsOf(output: Tensor, squasher: Squasher): Tensor | undefined {
  const origin = logitsByOutput.get(output)
  return origin?.squasher === squasher ? origin.logits : undefined
}

const ACTIVATIONS = {
  linear: (x) => x,
  relu: functions.relu,
  relu6: functions.relu6,
  elu: functions.elu,
  selu: functions.selu,
  gelu: functions.gelu,
  gelu_new: (x) => functions.gelu(x, true),
  swish: (x) => mul(x, functions.sigmoid(x)),
  mish: (x) => mul(x, tanh(functions.softplus(x))),
  softplus: functions.softplus,
  softsign: functions.softsign,
  tanh,
  sigmoid: rememberingLogits('sigmoid'),
  hardSigmoid: (x) => clipByValue(add(mul(x, 0.2), 0.5), 0, 1),
  softmax: rememberingLogits('softmax'),
  logSoftmax: functions.logSoftmax,
} satisfies Record<string, Activation>

export type ActivationName = keyof typeof ACTIVATIONS

/** An activation's name, or a function such as `(x) => tf.leakyRelu(x, 0.1)`. */
export type ActivationOption = ActivationName | Activation

export function readActivation(config: Config, option: string, fallback?: ActivationName): Activation {
  const given = config.any(option) ?? fallback
  if (given === functions.softmax) return ACTIVATIONS.softmax
  if (given === functions.sigmoid) return ACTIVATIONS.sigmoid
  if (typeof given === 'function') return given as Activation
  return lookUp<Activation>(`tf.${config.caller}: ${option}, unless it is a function,`, ACTIVATIONS, given)
}
