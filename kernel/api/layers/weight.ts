import type { Tensor } from '../../runtime/tensor.ts'
import { Variable } from '../../runtime/variable.ts'
import { type Config, lookUp } from './config.ts'
import * as initializers from './initializers.ts'
import type { Initializer } from './initializers.ts'
import { l1, l1l2, l2, type Regularizer } from './regularizers.ts'

/** A layer's weight. It is a variable, and so can be a tape's source or in an optimizer's `varList`. */
export class LayerVariable extends Variable {
  /** The variable itself. In TensorFlow.js a weight only wraps its variable, and its programs unwrap it with this. */
  read(): this {
    return this
  }

  /** The variable itself, like `read()`. */
  get val(): this {
    return this
  }

  /** The same as `assign`. */
  write(value: Tensor): this {
    return this.assign(value)
  }
}

const { constant: _needsValue, ...INITIALIZERS } = initializers
const REGULARIZERS = { l1, l2, l1l2 }

export type InitializerName = Exclude<keyof typeof initializers, 'constant'>
export type InitializerOption = InitializerName | Initializer
export type RegularizerOption = 'l1' | 'l2' | 'l1l2' | Regularizer

/** How to start and penalize one weight. */
export interface WeightRecipe {
  readonly initializer: Initializer
  readonly regularizer: Regularizer | undefined
}

function resolve<T extends Initializer | Regularizer>(role: string, table: Record<string, () => T>, given: unknown): T {
  const isReady = typeof given === 'object' && typeof (given as Partial<T> | null)?.apply === 'function'
  return isReady ? (given as T) : lookUp(role, table, given)()
}

export function toInitializer(role: string, given: unknown): Initializer {
  return resolve<Initializer>(role, INITIALIZERS, given)
}

export function toRegularizer(role: string, given: unknown): Regularizer | undefined {
  return given == null ? undefined : resolve<Regularizer>(role, REGULARIZERS, given)
}

export function readInitializer(config: Config, weight: string, fallback: InitializerName): Initializer {
  return toInitializer(`tf.${config.caller}: ${weight}Initializer`, config.any(`${weight}Initializer`) ?? fallback)
}

/** Reads the pair of options that a weight has, such as kernelInitializer and kernelRegularizer. */
export function readRecipe(config: Config, weight: string, fallback: InitializerName): WeightRecipe {
  return {
    initializer: readInitializer(config, weight, fallback),
    regularizer: toRegularizer(`tf.${config.caller}: ${weight}Regularizer`, config.any(`${weight}Regularizer`)),
  }
}
