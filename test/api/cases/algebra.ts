import { bools, type Call, type Cases, each, floats, ints, wave } from '../samples.ts'

const [vector, matrix, cube] = [wave([4]), wave([3, 4], 2), wave([2, 3, 4], 3)]
const whole = ints([
  [3, -1, 4],
  [2, 6, 5],
])
const mask = bools([
  [true, false, true],
  [true, false, false],
])

const overAxes: Call[] = [
  [cube],
  [cube, 1],
  [cube, -1, true],
  [cube, [0, 2]],
  [cube, [2, 0], true],
  [cube, null, true],
  [floats(2)],
]

const [labels, predictions] = [wave([3, 4], 4), wave([3, 4], 5, 2)]
const binary = floats([
  [1, 0, 0, 1],
  [0, 1, 1, 1],
  [0, 0, 1, 0],
])
const oneHot = floats([
  [0, 1, 0, 0],
  [0, 0, 0, 1],
  [1, 0, 0, 0],
])
const byRow = floats([[2], [0], [0.5]])
const REDUCTIONS = [0, 1, 2, 3]

/** A loss without weights, and with weights under each reduction. `between` goes between those two arguments. */
function weighted(inputs: Call, weights: unknown, ...between: unknown[]): Call[] {
  return [
    inputs,
    [...inputs, 3],
    ...REDUCTIONS.flatMap((reduction) =>
      [undefined, weights].map((given) => [...inputs, given, ...between, reduction]),
    ),
  ]
}

export const algebra: Cases = {
  ...each('sum mean max min', [...overAxes, [matrix, []], [whole], [whole, 0], [mask, 1]]),
  prod: [...overAxes, [whole, 1], [mask, 0]],
  ...each('all any', [[mask], [mask, 0], [mask, -1, true]]),
  ...each('argMax argMin', [[matrix], [cube, 1], [cube, -1], [whole, 1], [mask, 1], [floats([2, 5, 5, 2])]]),
  ...each('cumsum cumprod', [
    [matrix],
    [cube, 1],
    [cube, 2, true],
    [matrix, 1, false, true],
    [whole, 1, true, true],
    [mask],
  ]),
  moments: [...overAxes, [whole, 1]],
  logSumExp: [
    ...overAxes,
    [
      floats([
        [1000, 1000],
        [-1000, -Infinity],
      ]),
      1,
    ],
    [whole],
  ],
  euclideanNorm: overAxes,
  norm: [
    [matrix],
    [floats(-2)],
    [cube, 'euclidean', 1, true],
    [cube, 'fro', [1, 2]],
    [matrix, 2],
    [matrix, 2, -1],
    ...[1, Infinity, -Infinity].flatMap((ord) => [
      [vector, ord],
      [cube, ord],
      [cube, ord, 1],
      [matrix, ord, [0, 1]],
      [cube, ord, [1, 2], true],
    ]),
  ],

  matMul: [
    [matrix, wave([4, 2])],
    [matrix, matrix, true],
    [matrix, matrix, false, true],
    [cube, wave([4, 2])],
    [cube, wave([2, 3, 2]), true],
    [wave([1, 2, 3]), cube],
    [whole, whole, false, true],
    [whole, matrix],
    [[[1, 2]], [[3], [4]]],
  ],
  dot: [
    [vector, wave([4], 2)],
    [matrix, vector],
    [wave([3]), matrix],
    [matrix, wave([4, 2])],
    [ints([1, 2]), whole],
  ],
  outerProduct: [
    [vector, wave([2], 2)],
    [ints([1, 2]), ints([3, 4, 5])],
  ],
  einsum: [
    ['ij,jk->ik', matrix, wave([4, 2])],
    ['ij->ji', matrix],
    ['i,i->', vector, vector],
    ['i, j -> ij', vector, wave([2])],
    ['bij,bkj->bik', cube, wave([2, 2, 4])],
    ['ijk->j', cube],
  ],
  'linalg.bandPart': [
    [matrix, 1, 0],
    [cube, -1, 0],
    [matrix, 0, -1],
    [whole, ints(0), ints(1)],
  ],
  'linalg.gramSchmidt': [[matrix], [[vector, wave([4], 2)]]],
  'linalg.qr': [[wave([4, 3])], [wave([4, 3]), true], [matrix], [wave([3, 3], 2)]],

  'losses.computeWeightedLoss': weighted([predictions], byRow),
  ...each('losses.absoluteDifference losses.meanSquaredError', [
    ...weighted([labels, predictions], byRow),
    [
      [1, 2],
      [3, 5],
    ],
  ]),
  'losses.huberLoss': weighted([labels, predictions], binary, 0.7),
  'losses.cosineDistance': weighted([labels, predictions, 1], byRow),
  'losses.hingeLoss': weighted([binary, predictions], byRow),
  'losses.logLoss': weighted([binary, wave([3, 4], 2, 0.45, 0.5)], byRow, 1e-3),
  'losses.sigmoidCrossEntropy': [
    ...weighted([binary, predictions], byRow, 0.2),
    [floats([1, 0, 1]), floats([200, 200, -200])],
  ],
  'losses.softmaxCrossEntropy': [
    ...weighted([oneHot, predictions], floats([2, 0, 0.5]), 0.2),
    [ints([[0, 1, 0]]), wave([1, 3])],
    [floats([0, 1]), floats([500, -500])],
    [wave([2, 3, 4], 2, 0.5, 0.5), cube],
  ],
}
