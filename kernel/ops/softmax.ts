/** Softmax along the last axis, and the cross entropies that fuse it with a loss. */
import type { Shape } from '../../shared/shape.ts'
import { invalid } from '../runtime/errors.ts'
import { Kernel } from '../runtime/native/enums.ts'
import { launch, shaped } from '../runtime/native/launch.ts'
import type { Op, OpDefinition } from '../runtime/op.ts'
import { defineOp } from '../runtime/registry.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { addPresent, call, mul, neg, reshape, sub, sum } from './algebra.ts'
import { asRows, checkMinRank, checkRank, checkShape } from './shape-rules.ts'
import { FLOAT, INDEX, tex } from './signatures.ts'
import { Exp } from './unary.ts'

function rowwise(isLog: boolean): Pick<OpDefinition, 'inputs' | 'types' | 'shape' | 'kernel'> {
  return {
    inputs: { logits: 'T' },
    types: { T: FLOAT },
    shape([{ dims }]) {
      checkMinRank('the logits', dims, 1)
      return [dims]
    },
    kernel: ([x], [y]) =>
      launch(Kernel.Softmax, [shaped(x, asRows(x.dims))], [shaped(y, asRows(y.dims))], [Number(isLog)]),
  }
}

function rowSums(x: Tensor): Tensor {
  return sum(x, [-1], true)
}

/** The Jacobian of softmax is symmetric, so this serves both modes. */
function throughSoftmax(direction: Tensor, probabilities: Tensor): Tensor {
  return mul(sub(direction, rowSums(mul(direction, probabilities))), probabilities)
}

export const Softmax: Op = defineOp({
  name: 'Softmax',
  ...rowwise(false),
  outputs: { softmax: 'T' },
  vjp: { logits: (g, { outputs: [y] }) => throughSoftmax(g, y) },
  jvp: ([tangent], { outputs: [y] }) => [throughSoftmax(tangent!, y)],
  formula: {
    forward: tex`\frac{e^{#0_i}}{\sum_j e^{#0_j}}`,
    backward: [tex`#y_i \cdot \Big(#g_i - \sum_j #g_j \, #y_j\Big)`],
    tangent: tex`#y_i \cdot \Big(#t0_i - \sum_j #t0_j \, #y_j\Big)`,
  },
})

export const LogSoftmax: Op = defineOp({
  name: 'LogSoftmax',
  ...rowwise(true),
  outputs: { logsoftmax: 'T' },
  vjp: { logits: (g, { outputs: [y] }) => sub(g, mul(rowSums(g), call(Exp, y))) },
  jvp: ([tangent], { outputs: [y] }) => [sub(tangent!, rowSums(mul(tangent!, call(Exp, y))))],
  formula: {
    forward: tex`#0_i - \log \sum_j e^{#0_j}`,
    backward: [tex`#g_i - e^{#y_i} \sum_j #g_j`],
    tangent: tex`#t0_i - \sum_j #t0_j \, e^{#y_j}`,
  },
})

function crossEntropyShapes({ dims }: Tensor): Shape[] {
  checkRank('the logits', dims, 2, ' Reshape them to [examples, classes].')
  if (dims[1] === 0) throw invalid('the logits must have at least one class.')
  return [[dims[0]], dims]
}

/** The second output is softmax - labels. Nearly always only the loss has a gradient. */
const CROSS_ENTROPY = {
  outputs: { loss: 'T', backprop: { type: 'T', auxiliary: true } },
  kernel: (inputs: readonly Tensor[], outputs: readonly Tensor[]): void => launch(Kernel.CrossEntropy, inputs, outputs),
}

function column(x: Tensor): Tensor {
  return reshape(x, [x.size, 1])
}

/** TensorFlow returns softmax - labels, which is the derivative only when each row of labels sums to 1. */
function lossByLogits(probabilities: Tensor, labels: Tensor): Tensor {
  return sub(mul(probabilities, rowSums(labels)), labels)
}

export const SoftmaxCrossEntropyWithLogits: Op = defineOp({
  name: 'SoftmaxCrossEntropyWithLogits',
  inputs: { features: 'T', labels: 'T' },
  ...CROSS_ENTROPY,
  types: { T: FLOAT },
  shape([logits, labels]) {
    const shapes = crossEntropyShapes(logits)
    checkShape('the labels, one-hot like the logits,', labels, logits.dims)
    return shapes
  },
  vjp([g, ofBackprop], { inputs: [logits, labels] }, [needsLogits, needsLabels]) {
    const weights = column(g)
    const probabilities = needsLogits ? call(Softmax, logits) : null
    return [
      probabilities &&
        addPresent(
          mul(weights, lossByLogits(probabilities, labels)),
          ofBackprop && throughSoftmax(ofBackprop, probabilities),
        ),
      needsLabels ? neg(addPresent(mul(weights, call(LogSoftmax, logits)), ofBackprop)!) : null,
    ]
  },
  jvp([ofLogits, ofLabels], { inputs: [logits, labels] }) {
    const probabilities = call(Softmax, logits)
    const negated = ofLabels && neg(ofLabels)
    const terms = addPresent(
      ofLogits && mul(ofLogits, lossByLogits(probabilities, labels)),
      negated && mul(negated, call(LogSoftmax, logits)),
    )
    return [sum(terms!, [1]), addPresent(ofLogits && throughSoftmax(ofLogits, probabilities), negated)]
  },
  formula: {
    forward: tex`-\sum_i #1_i \log \operatorname{softmax}(#0)_i`,
    backward: [
      tex`#g \cdot \Big(\operatorname{softmax}(#0) \sum_j #1_j - #1\Big)`,
      tex`-#g \cdot \log \operatorname{softmax}(#0)`,
    ],
    tangent: tex`\sum_i #t0_i \Big(\operatorname{softmax}(#0)_i \sum_j #1_j - #1_i\Big) - #t1_i \log \operatorname{softmax}(#0)_i`,
  },
})

export const SparseSoftmaxCrossEntropyWithLogits: Op = defineOp({
  name: 'SparseSoftmaxCrossEntropyWithLogits',
  inputs: { features: 'T', labels: 'Tlabels' },
  ...CROSS_ENTROPY,
  types: { T: FLOAT, Tlabels: INDEX },
  shape([logits, labels]) {
    const shapes = crossEntropyShapes(logits)
    checkShape('the labels, one class an example,', labels, shapes[0])
    return shapes
  },
  vjp: ([g, ofBackprop], { inputs: [logits], outputs: [, backprop] }) => [
    addPresent(mul(column(g), backprop), ofBackprop && throughSoftmax(ofBackprop, call(Softmax, logits))),
    null,
  ],
  jvp: ([tangent], { inputs: [logits], outputs: [, backprop] }) => [
    sum(mul(tangent!, backprop), [1]),
    throughSoftmax(tangent!, call(Softmax, logits)),
  ],
  formula: {
    forward: tex`-\log \operatorname{softmax}(#0)_{#1}`,
    backward: [tex`#g \cdot \left(\operatorname{softmax}(#0) - \operatorname{onehot}(#1)\right)`, null],
    tangent: tex`\sum_i #t0_i \left(\operatorname{softmax}(#0) - \operatorname{onehot}(#1)\right)_i`,
  },
})
