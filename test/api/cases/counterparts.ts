// Functions and calls that TensorFlow.js lacks or gets wrong, each with the same result spelled in its terms.
import { bools, type Call, floats, ints, wave } from '../samples.ts'

type Counterpart = [name: string, call: Call, expected: (tfjs: any, ...inputs: any[]) => unknown]

const [matrix, cube] = [wave([3, 4], 2, 3), wave([2, 3, 4], 3)]
const whole = ints([
  [1, 4],
  [9, 2],
])
const square = floats([
  [4, 1],
  [2, 3],
])
const lower = floats([
  [2, 0],
  [1, 4],
])
const inverse = (t: any) =>
  t.tensor([
    [0.3, -0.1],
    [-0.2, 0.4],
  ])
const INTEGER_REFUSERS = 'sqrt rsqrt reciprocal log log1p expm1 sin tanh atan sigmoid softplus selu softmax norm'

export const counterparts: Counterpart[] = [
  ...INTEGER_REFUSERS.split(' ').map((name): Counterpart => [name, [whole], (t, x) => t[name](x.toFloat())]),
  ['floor', [whole], (_, x) => x],
  ['add', [bools([true, true]), bools([true, false])], (t) => t.tensor([2, 1], [2], 'int32')],
  ['concat', [[ints([1]), floats([2.5])]], (t) => t.tensor([1, 2.5])],
  ['oneHot', [ints([1]), 2, 0.9, 0.1], (t) => t.tensor([[0.1, 0.9]])],
  ['softmax', [cube, 0], (t, x) => t.softmax(x.transpose()).transpose()],
  ['logSoftmax', [cube, 1], (_, x) => x.sub(x.logSumExp(1, true))],
  [
    'logSumExp',
    [
      floats([
        [-Infinity, -Infinity],
        [Infinity, 0],
      ]),
      1,
    ],
    (t) => t.tensor([-Infinity, Infinity]),
  ],
  [
    'norm',
    [matrix, 3, 1],
    (_, x) =>
      x
        .abs()
        .pow(3)
        .sum(1)
        .pow(1 / 3),
  ],
  ['norm', [matrix, 1, [1, 0]], (_, x) => x.abs().sum(1).max()],
  [
    'searchSorted',
    [
      [1, 2, 3, 4],
      [4, 0, 2.5, 9],
    ],
    (t, table, keys) => t.searchSorted(table, keys).flatten(),
  ],
  ['matMul', [wave([2, 1, 2, 3]), cube], (t, a, b) => t.stack(a.unstack().map((part) => part.matMul(b)))],
  ['mean', [floats([])], (t) => t.scalar(NaN)],
  ['range', [-1.5, 2, 1, 'int32'], (t) => t.tensor([-1, 0, 0, 1], [4], 'int32')],
  ['maxPool3d', [wave([1, 3, 3, 3, 1]), 1, 3, 'same'], (_, x) => x.slice(0, [1, 1, 1, 1, 1])],
  ['einsum', ['ij,kj', matrix, matrix], (_t, _, a, b) => a.matMul(b, false, true)],
  ['einsum', ['ii', square], (t) => t.scalar(7)],
  [
    'einsum',
    ['...ij,kj,k->...i', cube, matrix, wave([3])],
    (t, _, a, b, c) => t.matMul(a, b, false, true).mul(c).sum(-1),
  ],
  [
    'einsum',
    ['ab,bc,cd,da->', square, lower, square, lower],
    (t, _, a, b) => a.dot(b).dot(a).dot(b).mul(t.eye(2)).sum(),
  ],
  ['conv1d', [wave([1, 4, 2]), wave([3, 2, 1]), 1, 1], (t, x, f) => t.conv1d(x, f, 1, 'same')],
  [
    'depthToSpace',
    [wave([1, 8, 1, 2]), 2, 'NCHW'],
    (_, x) => x.transpose([0, 2, 3, 1]).depthToSpace(2).transpose([0, 3, 1, 2]),
  ],
  ['pool', [floats([[[-1], [-2], [-3]]]), [1, 2], 'max', 'same', [1, 2]], (t) => t.tensor([[[-2], [-1], [-2]]])],
  ['pool', [floats([[[1], [2], [5]]]), [1, 2], 'avg', 'same', [1, 2]], (t) => t.tensor([[[2], [3], [2]]])],
  [
    'linalg.qr',
    [wave([2, 3, 2])],
    (t, x) => [0, 1].map((part) => t.stack(x.unstack().map((m) => t.linalg.qr(m)[part]))),
  ],
  ['losses.meanSquaredError', [floats([1]), floats([3]), floats([0])], (t) => t.scalar(0)],

  ['wrap', [new Float32Array([1, 2, 3, 4]), [2, 2]], (t, values, shape) => t.tensor(values, shape)],
  ['stopGradient', [matrix], (_, x) => x],
  ['checkNumerics', [matrix, 'logits'], (_, x) => x],
  ['softsign', [matrix], (_, x) => x.div(x.abs().add(1))],
  ['gelu', [matrix], (_, x) => x.div(Math.SQRT2).erf().add(1).mul(x).div(2)],
  [
    'gelu',
    [matrix, true],
    (_, x) =>
      x
        .pow(3)
        .mul(0.044715)
        .add(x)
        .mul(Math.sqrt(2 / Math.PI))
        .tanh()
        .add(1)
        .mul(x)
        .div(2),
  ],
  ['tensorScatterAdd', [matrix, ints([[1], [1]]), wave([2, 4])], (t, x, i, u) => x.add(t.scatterND(i, u, x.shape))],
  ['globalNorm', [[matrix, null, cube]], (t, [a, , b]) => t.concat([a.flatten(), b.flatten()]).norm()],
  ['clipByGlobalNorm', [[floats([3, 0]), null, floats(4)], 1], (_, [a, , b]) => [a.div(5), null, b.div(5)]],
  ['clipByGlobalNorm', [[matrix, cube], 100], (_, gradients) => gradients],
  ['clipByGlobalNorm', [[floats([3e30, 4e30])], 10], (t) => [t.tensor([6, 8])]],
  [
    'losses.sparseSoftmaxCrossEntropy',
    [ints([1, 3, 0]), matrix, floats([1, 0, 2])],
    (t, y, x, w) => t.losses.softmaxCrossEntropy(t.oneHot(y, 4), x, w),
  ],
  [
    'losses.sparseSoftmaxCrossEntropy',
    [
      ints([
        [1, 3, 0],
        [2, 2, 1],
      ]),
      cube,
      null,
      0,
    ],
    (t, y, x) => t.oneHot(y, 4).mul(x.logSoftmax()).sum(-1).neg(),
  ],
  [
    'linalg.cholesky',
    [
      floats([
        [4, 2],
        [2, 17],
      ]),
    ],
    (t) =>
      t.tensor([
        [2, 0],
        [1, 4],
      ]),
  ],
  ['linalg.inv', [square], inverse],
  ['linalg.det', [square], (t) => t.scalar(10)],
  ['linalg.solve', [square, wave([2, 3])], (t, _, b) => inverse(t).dot(b)],
  ['linalg.solve', [square, wave([2]), true], (t, _, b) => b.dot(inverse(t))],
  ['linalg.triangularSolve', [lower, floats([2, 9])], (t) => t.tensor([1, 2])],
  ['linalg.triangularSolve', [square, floats([[6], [6]]), false], (t) => t.tensor([[1], [2]])],
]
