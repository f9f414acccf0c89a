import { bools, type Cases, each, floats, ints, wave } from '../samples.ts'

const signed = wave([2, 3], 1, 3)
const small = wave([2, 3], 2, 0.9)
const positive = wave([2, 3], 3, 1, 2.1)
const whole = ints([
  [1, -2, 7],
  [0, 4, -9],
])
const divisors = ints([2, -3, 4])
const mask = bools([
  [true, false, true],
  [false, false, true],
])
const extremes = floats([NaN, Infinity, -Infinity, 0, 1])

const pairs = [
  [signed, small],
  [signed, wave([3], 4)],
  [wave([2, 1], 5), wave([3], 4)],
  [signed, 2],
  [0.5, signed],
  [[1, 2, 3], signed],
  [whole, small],
  [whole, 2.5],
  [3, 4],
]

export const elementwise: Cases = {
  ...each('abs neg sign square relu relu6', [[signed], [whole], [-2], [[1, -8, 8]], [floats([])]]),
  ...each('sin cos tan atan sinh cosh tanh asinh expm1 sigmoid logSigmoid softplus elu selu', [[signed], [0.3]]),
  ...each('exp erf', [[signed], [whole]]),
  ...each('sqrt rsqrt log log1p reciprocal acosh', [[positive], [floats([0, -2, 1, Infinity])]]),
  ...each('asin acos atanh', [[small]]),
  ...each('floor ceil', [[signed]]),
  round: [[floats([0.5, 1.5, 2.5, -0.5, -1.5, 1.2])], [whole]],
  ...each('isNaN isInf isFinite', [[extremes], [whole]]),
  clipByValue: [
    [signed, -1, 1.5],
    [whole, -2, 4],
    [whole, -0.5, 2.5],
    [whole, 0, Infinity],
    [signed, -Infinity, 0],
  ],
  step: [[signed], [signed, 0.1], [whole], [floats([0, NaN, -1, 2]), 0.25]],
  leakyRelu: [[signed], [signed, 0.01], [whole, 0.5]],
  prelu: [
    [signed, wave([3], 2)],
    [signed, 0.1],
  ],
  softmax: [[signed], [wave([2, 2, 3])], [floats([1000, 0, -Infinity])]],
  logSoftmax: [[signed], [signed, 1], [floats([1000, 0, -5])]],

  ...each('add sub mul maximum minimum squaredDifference', [...pairs, [whole, divisors], [whole, mask], [mask, small]]),
  ...each('div mod', [...pairs, [whole, divisors]]),
  divNoNan: [...pairs, [signed, floats([0, 2, 0])], [whole, ints([2, 0, -4])]],
  floorDiv: [
    [signed, positive],
    [whole, divisors],
    [whole, 2],
  ],
  pow: [
    [positive, signed],
    [signed, 2],
    [2, signed],
    [whole, ints([2, 3, 0])],
    [whole, 2],
  ],
  atan2: pairs,
  addN: [[[signed, small, positive]], [[whole, whole]], [[small]]],

  ...each('equal notEqual less lessEqual greater greaterEqual', [
    ...pairs,
    [whole, 4],
    [4, whole],
    [whole, ints([1, 4, 0])],
    [mask, bools([true, true, false])],
    [extremes, extremes],
  ]),
  ...each('logicalAnd logicalOr logicalXor', [
    [mask, bools([true, true, false])],
    [mask, true],
  ]),
  logicalNot: [[mask], [[true, false]]],
  where: [
    [mask, signed, small],
    [bools([true, false, true]), signed, 0],
    [mask, whole, small],
    [mask, whole, divisors],
  ],

  cast: [
    [signed, 'int32'],
    [whole, 'float32'],
    [whole, 'bool'],
    [mask, 'float32'],
    [signed, 'float32'],
  ],
  ...each('clone zerosLike onesLike', [[signed], [whole], [mask]]),
}
