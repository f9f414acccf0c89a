import { describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { counterparts } from './cases/counterparts.ts'
import { cases } from './cases/index.ts'
import { type Call, lookUp, realize, type Sample } from './samples.ts'

/** The functions that are made of several ops. Those of one op are checked with the op registry. */
const COMPOSITIONS =
  `logSigmoid gelu prelu softmax logSoftmax logSumExp moments norm euclideanNorm dot outerProduct einsum
  diag meshgrid mirrorPad conv1d conv2d conv2dTranspose conv3d conv3dTranspose depthwiseConv2d separableConv2d
  dilation2d maxPool avgPool maxPool3d avgPool3d pool batchNorm localResponseNormalization movingAverage basicLSTMCell
  depthToSpace spaceToBatchND batchToSpaceND
  globalNorm clipByGlobalNorm signal.frame image.resizeBilinear image.resizeNearestNeighbor
  image.rgbToGrayscale linalg.qr linalg.gramSchmidt linalg.solve losses.absoluteDifference losses.meanSquaredError
  losses.huberLoss losses.cosineDistance losses.hingeLoss losses.logLoss losses.sigmoidCrossEntropy
  losses.softmaxCrossEntropy losses.sparseSoftmaxCrossEntropy losses.computeWeightedLoss`.split(/\s+/)

const STEP = 1e-6

/** The irregular samples. Those written out by hand hold ties, zero weights and infinities on purpose. */
const isSmooth = (sample: Sample) => sample.shape !== undefined

function pattern(shape: number[], phase: number): tf.Tensor {
  const size = tf.util.sizeFromShape(shape)
  return tf
    .range(1, size + 1, 1, 'float64')
    .mul(phase)
    .sin()
    .reshape(shape)
}

/** One number that depends on every element of every result. */
function blend(result: any): tf.Tensor {
  if (result instanceof tf.Tensor) return result.mul(pattern(result.shape, 1.3)).sum()
  return tf.addN(Object.values(result).flatMap((part) => (part === null ? [] : [blend(part)])))
}

function gradientOf(f: (x: tf.Tensor) => tf.Tensor, values: tf.TensorLike) {
  return tf.grad(f)(tf.tensor(values)).arraySync()
}

describe('gradients agree with finite differences in float64', () => {
  test.for(COMPOSITIONS)('%s', (name) => {
    const calls: Call[] = [...(cases[name] ?? []), ...counterparts.flatMap(([of, call]) => (of === name ? [call] : []))]
    let checked = 0
    for (const call of calls) {
      const inputs: tf.Tensor[] = []
      realize(call, (sample) => isSmooth(sample) && inputs.push(tf.tensor(sample.values, sample.shape, 'float64')))
      const evaluate = (given: tf.Tensor[]) => {
        const queue = given.slice()
        const next = (s: Sample) => (isSmooth(s) ? queue.shift() : tf.tensor(s.values, null, s.dtype as tf.DType))
        return blend(lookUp(tf, name)(...realize(call, next)))
      }
      if (inputs.length === 0) continue
      const tape = new tf.GradientTape()
      for (const input of inputs) tape.watch(input)
      const gradients = tape.gradient(
        tape.record(() => evaluate(inputs)),
        inputs,
      )
      inputs.forEach((input, index) => {
        const direction = pattern(input.shape, 2.9)
        const moved = (by: number) => evaluate(inputs.with(index, input.add(direction.mul(by)))).item()
        expect(gradients[index]!.mul(direction).sum().item()).toBeCloseTo((moved(STEP) - moved(-STEP)) / (2 * STEP), 5)
        checked++
      })
    }
    expect(checked).toBeGreaterThan(0)
  })
})

describe('at kinks and extremes', () => {
  test('the Euclidean norm has a NaN gradient at 0, and the 1-norm a gradient of 0', () => {
    expect(gradientOf((x) => x.norm(), [0, 0])).toEqual([NaN, NaN])
    expect(gradientOf((x) => x.norm(1), [0, 0])).toEqual([0, 0])
    expect(gradientOf((x) => tf.moments(x).variance.sqrt(), [1, 1])).toEqual([NaN, NaN])
  })

  test('logSumExp gives the softmax, whatever the size of the logits', () => {
    expect(gradientOf((x) => x.logSumExp(), [1e4, 1e4, -Infinity])).toEqual([0.5, 0.5, 0])
  })

  test('sigmoid cross-entropy has the right gradient at 0 and far out, and keeps small losses', () => {
    const loss = (x: tf.Tensor) => tf.losses.sigmoidCrossEntropy([1, 0, 0, 1], x, null, 0, tf.Reduction.SUM)
    expect(gradientOf(loss, [0, 0, 500, -500])).toEqual([-0.5, 0.5, 1, -1])
    expect(tf.losses.sigmoidCrossEntropy([1, 0], [30, -30]).item() / Math.exp(-30)).toBeCloseTo(1, 4)
  })

  test('the Huber loss is smooth where its two pieces meet', () => {
    const loss = (x: tf.Tensor) => tf.losses.huberLoss([0, 0, 0], x, null, 1, tf.Reduction.SUM)
    expect(gradientOf(loss, [1, -1, 0])).toEqual([1, -1, 0])
  })

  test('gelu and logSigmoid stay finite', () => {
    for (const f of [tf.gelu, (x: tf.Tensor) => x.gelu(true)]) {
      expect(tf.abs(gradientOf(f, [-1e4, 1e4])).arraySync()).toEqual([0, 1])
    }
    expect(tf.abs(gradientOf(tf.logSigmoid, [-1e4, 1e4])).arraySync()).toEqual([1, 0])
  })

  test('a tie goes to the first operand of maximum, and is shared in max', () => {
    expect(gradientOf((x) => x.maximum(0), [0])).toEqual([1])
    expect(gradientOf((x) => tf.maximum(0, x), [0])).toEqual([0])
    expect(gradientOf((x) => x.max(), [3, 1, 3])).toEqual([0.5, 0, 0.5])
  })

  test('the variance has its true second derivative', () => {
    const hessian = tf.hessian((x: tf.Tensor) => tf.moments(x).variance)(tf.tensor([1, 4]))
    expect(hessian.arraySync()).toEqual([
      [0.5, -0.5],
      [-0.5, 0.5],
    ])
  })

  test('a promoted operand gets its gradient in its own dtype', () => {
    const gradient = tf.grad((x) => x.mul(tf.scalar(3, 'float64')))(tf.tensor([2], null, 'float16'))
    expect([gradient.dtype, gradient.arraySync()]).toEqual(['float16', [3]])
  })

  test('dropout passes the gradient through the elements that it keeps', () => {
    const dropped = (x: tf.Tensor) => tf.dropout(x, 0.5, null, 3)
    expect(gradientOf(dropped, Array(32).fill(7))).toEqual(dropped(tf.ones([32])).arraySync())
  })
})
