import type { DType } from '../../shared/dtype.ts'
import { invalid } from '../runtime/errors.ts'
import { Distribution, Kernel } from '../runtime/native/enums.ts'
import { launch } from '../runtime/native/launch.ts'
import type { Op } from '../runtime/op.ts'
import { nextStream, seededStream } from '../runtime/random.ts'
import { defineOp } from '../runtime/registry.ts'
import { checkRank, countOf, sizesOf } from './shape-rules.ts'
import { constantFormula, FLOAT, host, INDEX, indexType, tex } from './signatures.ts'

/** With both seeds 0, an op draws from the stream that `tf.setSeed` starts. Otherwise the seeds alone decide. */
type Seeds = { seed: number; seed2: number }

const SEEDS = { seed: { type: 'int', default: 0 }, seed2: { type: 'int', default: 0 } } as const
const RANDOM = { stateful: true, vjp: null }

export function streamOf({ seed, seed2 }: Seeds): number[] {
  const { key, stream } = seed === 0 && seed2 === 0 ? nextStream() : seededStream(seed, seed2)
  return [key, stream]
}

function sampler(name: string, distribution: number, forward: string): Op<Seeds & { dtype: DType }> {
  return defineOp<Seeds & { dtype: DType }>({
    name,
    inputs: { shape: host('T') },
    outputs: { output: 'dtype' },
    types: { T: INDEX },
    attrs: { ...SEEDS, dtype: { type: 'type', allowed: FLOAT } },
    shape: ([shape]) => [sizesOf('the shape', shape)],
    kernel: (_, outputs, seeds) => launch(Kernel.Random, [], outputs, [distribution, ...streamOf(seeds)]),
    ...RANDOM,
    formula: constantFormula(forward),
  })
}

export const RandomUniform = sampler('RandomUniform', Distribution.Uniform, tex`\mathcal{U}[0, 1)`)
export const RandomStandardNormal = sampler('RandomStandardNormal', Distribution.Normal, tex`\mathcal{N}(0, 1)`)
export const TruncatedNormal = sampler(
  'TruncatedNormal',
  Distribution.TruncatedNormal,
  tex`\mathcal{N}(0, 1) \text{ within } \pm 2`,
)

export const RandomUniformInt: Op<Seeds> = defineOp<Seeds>({
  name: 'RandomUniformInt',
  inputs: { shape: host('T'), minval: host('Tout'), maxval: host('Tout') },
  outputs: { output: 'Tout' },
  types: { T: INDEX, Tout: INDEX },
  attrs: SEEDS,
  shape([shape, ...bounds]) {
    for (const { dims } of bounds) checkRank('each bound', dims, 0)
    const [low, high] = bounds.map(({ storage }) => storage[0])
    if (low >= high) throw invalid(`there is no integer from ${low} up to, but not including, ${high}.`)
    return [sizesOf('the shape', shape)]
  },
  kernel: ([, ...bounds], outputs, seeds) =>
    launch(Kernel.Random, bounds, outputs, [Distribution.UniformInt, ...streamOf(seeds)]),
  ...RANDOM,
  formula: constantFormula(tex`\mathcal{U}\{#1, \dots, #2 - 1\}`),
})

export const Multinomial: Op<Seeds & { output_dtype: DType }> = defineOp<Seeds & { output_dtype: DType }>({
  name: 'Multinomial',
  inputs: { logits: 'T', num_samples: host('int32') },
  outputs: { output: 'output_dtype' },
  types: { T: FLOAT },
  attrs: { ...SEEDS, output_dtype: indexType('int64') },
  shape([{ dims }, samples]) {
    checkRank('the logits', dims, 2, ' Reshape them to [examples, classes].')
    if (dims[1] === 0) throw invalid('the logits must have at least one class.')
    return [[dims[0], countOf('the number of samples', samples)]]
  },
  kernel: ([logits], outputs, seeds) => launch(Kernel.Multinomial, [logits], outputs, streamOf(seeds)),
  ...RANDOM,
  formula: constantFormula(tex`\operatorname{sample}(\operatorname{softmax}(#0))`),
})
