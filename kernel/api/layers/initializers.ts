// `tf.initializers`, with TensorFlow.js's defaults. Without a seed of its own, each follows `tf.setSeed`.
import type { DType } from '../../../shared/dtype.ts'
import { formatShape, type Shape, sizeOf } from '../../../shared/shape.ts'
import { Cholesky, MatrixTriangularSolve } from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { badCall } from '../arguments.ts'
import { mul } from '../functions/arithmetic.ts'
import { eye, fill } from '../functions/creation.ts'
import { matMul } from '../functions/products.ts'
import * as random from '../functions/random.ts'
import { reshape, transpose } from '../functions/shaping.ts'
import { inDType } from '../operands.ts'
import { Config } from './config.ts'

/** Makes a weight's first value. */
export interface Initializer {
  apply(shape: readonly number[], dtype?: DType): Tensor
}

interface Seeded {
  seed?: number
}

type FanMode = 'fanIn' | 'fanOut' | 'fanAvg'
type Distribution = 'normal' | 'truncatedNormal' | 'uniform'

function filled(value: number): Initializer {
  return { apply: (shape, dtype = 'float32') => fill(shape, value, dtype) }
}

/** All zeros, as biases start by default. */
export function zeros(): Initializer {
  return filled(0)
}

/** All ones. */
export function ones(): Initializer {
  return filled(1)
}

/** The same value everywhere. */
export function constant(args: { value: number }): Initializer {
  return Config.read('initializers.constant', args, (config) => filled(config.number('value')))
}

/** Uniform draws, by default from -0.05 to 0.05. */
export function randomUniform(args?: { minval?: number; maxval?: number } & Seeded): Initializer {
  return Config.read('initializers.randomUniform', args, (config): Initializer => {
    const [least, most, seed] = [config.number('minval', -0.05), config.number('maxval', 0.05), config.seed()]
    return { apply: (shape, dtype) => random.randomUniform(shape, least, most, dtype, seed) }
  })
}

function normal(name: 'randomNormal' | 'truncatedNormal', args: unknown): Initializer {
  return Config.read(`initializers.${name}`, args, (config): Initializer => {
    const [mean, stddev, seed] = [config.number('mean', 0), config.nonNegative('stddev', 0.05), config.seed()]
    return { apply: (shape, dtype) => random[name](shape, mean, stddev, dtype, seed) }
  })
}

/** Normal draws, by default with mean 0 and standard deviation 0.05. */
export function randomNormal(args?: { mean?: number; stddev?: number } & Seeded): Initializer {
  return normal('randomNormal', args)
}

/** Like `randomNormal`, but within two standard deviations of the mean. */
export function truncatedNormal(args?: { mean?: number; stddev?: number } & Seeded): Initializer {
  return normal('truncatedNormal', args)
}

/** How many inputs each output has, how many outputs each input has, or their mean. */
function fanOf(shape: Shape, mode: FanMode): number {
  if (shape.length < 2) return Math.sqrt(sizeOf(shape))
  const [inputs, outputs] = shape.slice(-2)
  return sizeOf(shape.slice(0, -2)) * { fanIn: inputs, fanOut: outputs, fanAvg: (inputs + outputs) / 2 }[mode]
}

function scaled(scale: number, mode: FanMode, distribution: Distribution, seed: number | undefined): Initializer {
  return {
    apply(shape, dtype) {
      const variance = scale / Math.max(1, fanOf(shape, mode))
      if (distribution !== 'uniform') return random.truncatedNormal(shape, 0, Math.sqrt(variance), dtype, seed)
      return random.randomUniform(shape, -Math.sqrt(3 * variance), Math.sqrt(3 * variance), dtype, seed)
    },
  }
}

/** Draws with variance scale / fan. Defaults: scale 1, mode 'fanIn' and distribution 'normal', which is truncated. */
export function varianceScaling(
  args?: { scale?: number; mode?: FanMode; distribution?: Distribution } & Seeded,
): Initializer {
  return Config.read('initializers.varianceScaling', args, (config) =>
    scaled(
      config.nonNegative('scale', 1),
      config.choice('mode', ['fanIn', 'fanOut', 'fanAvg'], 'fanIn'),
      config.choice('distribution', ['normal', 'truncatedNormal', 'uniform'], 'normal'),
      config.seed(),
    ),
  )
}

type Preset = (args?: Seeded) => Initializer

function preset(name: string, scale: number, mode: FanMode, distribution: Distribution): Preset {
  return (args) =>
    Config.read(`initializers.${name}`, args, (config) => scaled(scale, mode, distribution, config.seed()))
}

/** Variance 2 / (fanIn + fanOut), from a truncated normal distribution. Most kernels start with this. */
export const glorotNormal: Preset = preset('glorotNormal', 1, 'fanAvg', 'normal')
/** Variance 2 / (fanIn + fanOut), from a uniform distribution. */
export const glorotUniform: Preset = preset('glorotUniform', 1, 'fanAvg', 'uniform')
/** Variance 2 / fanIn, which suits relu, from a truncated normal distribution. */
export const heNormal: Preset = preset('heNormal', 2, 'fanIn', 'normal')
/** Variance 2 / fanIn, which suits relu, from a uniform distribution. */
export const heUniform: Preset = preset('heUniform', 2, 'fanIn', 'uniform')
/** Variance 1 / fanIn, which suits selu, from a truncated normal distribution. */
export const leCunNormal: Preset = preset('leCunNormal', 1, 'fanIn', 'normal')
/** Variance 1 / fanIn, which suits selu, from a uniform distribution. */
export const leCunUniform: Preset = preset('leCunUniform', 1, 'fanIn', 'uniform')

/** The identity matrix times `gain`. */
export function identity(args?: { gain?: number }): Initializer {
  const gain = Config.read('initializers.identity', args, (config) => config.number('gain', 1))
  return {
    apply(shape, dtype = 'float32') {
      if (shape.length === 2 && shape[0] === shape[1]) return inDType(mul(eye(shape[0]), gain), dtype)
      throw badCall('initializers.identity', `it makes square matrices, but the weight is ${formatShape(shape)}.`)
    },
  }
}

/** A random matrix with orthonormal rows or columns, whichever are fewer, times `gain`. */
export function orthogonal(args?: { gain?: number } & Seeded): Initializer {
  return Config.read('initializers.orthogonal', args, (config): Initializer => {
    const [gain, seed] = [config.number('gain', 1), config.seed()]
    return {
      apply(shape, dtype = 'float32') {
        if (shape.length < 2)
          throw badCall(config.caller, `it makes matrices, but the weight is ${formatShape(shape)}.`)
        const [rows, columns] = [sizeOf(shape.slice(0, -1)), shape.at(-1)!]
        // If A Aᵀ = L Lᵀ, the rows of L⁻¹A are orthonormal. That squares the condition number, hence float64.
        const draws = random.randomNormal([Math.min(rows, columns), Math.max(rows, columns)], 0, 1, 'float64', seed)
        const wide = apply(MatrixTriangularSolve, [apply(Cholesky, [matMul(draws, draws, false, true)]), draws])
        return inDType(reshape(mul(rows > columns ? transpose(wide) : wide, gain), shape), dtype)
      },
    }
  })
}
