// `tf.train`.
import {
  AdadeltaOptimizer,
  AdagradOptimizer,
  AdamaxOptimizer,
  AdamOptimizer,
  AdamWOptimizer,
  type AdamWOptions,
  MomentumOptimizer,
  RMSPropOptimizer,
  SGDOptimizer,
} from './rules.ts'

/** Plain gradient descent: each update subtracts learningRate × gradient. */
export function sgd(learningRate: number): SGDOptimizer {
  return new SGDOptimizer(learningRate)
}

/** Gradient descent along a velocity, of which each update keeps the share `momentum`, such as 0.9. */
export function momentum(learningRate: number, momentum: number, useNesterov?: boolean): MomentumOptimizer {
  return new MomentumOptimizer(learningRate, momentum, useNesterov)
}

/** Divides each step by the gradient's recent root mean square. Defaults: decay 0.9, momentum 0, epsilon 1e-7. */
export function rmsprop(
  learningRate: number,
  decay?: number,
  momentum?: number,
  epsilon?: number | null,
  centered?: boolean,
): RMSPropOptimizer {
  return new RMSPropOptimizer(learningRate, decay, momentum, epsilon, centered)
}

/** Adam, a good first choice. Defaults: learningRate 0.001, beta1 0.9, beta2 0.999, epsilon 1e-7. */
export function adam(learningRate?: number, beta1?: number, beta2?: number, epsilon?: number | null): AdamOptimizer {
  return new AdamOptimizer(learningRate, beta1, beta2, epsilon)
}

/** Adam with weight decay that acts on the variables directly, and not through the gradient. */
export function adamw(options?: AdamWOptions): AdamWOptimizer {
  return new AdamWOptimizer(options)
}

/** Adam with a running maximum as its divisor. Defaults: learningRate 0.002, beta1 0.9, beta2 0.999, decay 0. */
export function adamax(
  learningRate?: number,
  beta1?: number,
  beta2?: number,
  epsilon?: number | null,
  decay?: number,
): AdamaxOptimizer {
  return new AdamaxOptimizer(learningRate, beta1, beta2, epsilon, decay)
}

/** Divides each step by the root of the sum of all squared gradients so far, which starts at 0.1 by default. */
export function adagrad(learningRate: number, initialAccumulatorValue?: number): AdagradOptimizer {
  return new AdagradOptimizer(learningRate, initialAccumulatorValue)
}

/** Scales each step by the ratio of recent steps to recent gradients. Defaults: learningRate 0.001, rho 0.95. */
export function adadelta(learningRate?: number, rho?: number, epsilon?: number | null): AdadeltaOptimizer {
  return new AdadeltaOptimizer(learningRate, rho, epsilon)
}
