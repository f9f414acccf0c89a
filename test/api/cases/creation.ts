import { type Cases, each, floats, ints, wave } from '../samples.ts'

const six = [1, 2, 3, 4, 5, 6]

export const creation: Cases = {
  tensor: [
    [3],
    [true],
    [[]],
    [[[], []]],
    [
      [
        [1.5, 2],
        [3, 4],
      ],
    ],
    [six, [3, 2]],
    [[1.9, -1.9], undefined, 'int32'],
    [[2, 0, 1], undefined, 'bool'],
    [[true, false], undefined, 'float32'],
    [new Float32Array(six), [2, 3]],
    [new Int32Array(six)],
    [new Uint8Array(six)],
    [[new Float32Array(six), new Float32Array(six)]],
    [
      [six, six],
      [2, 3, 2],
    ],
    [[5], []],
    [5, [1]],
  ],
  scalar: [[2.5], [true], [2.5, 'int32'], [NaN]],
  tensor1d: [[six], [six, 'int32'], [[true, false]], [new Uint8Array(six), 'float32']],
  tensor2d: [[[six, six]], [six, [2, 3]], [six, [6, 1], 'int32']],
  tensor3d: [[[[six]]], [six, [1, 2, 3]]],
  tensor4d: [[[[[six]]]], [six, [1, 2, 3, 1]]],
  tensor5d: [[[[[[six]]]]], [six, [1, 2, 3, 1, 1]]],
  tensor6d: [[[[[[[six]]]]]], [six, [1, 2, 1, 3, 1, 1]]],
  ...each('zeros ones', [[[2, 3]], [[]], [[0, 2]], [[2], 'int32'], [[2], 'bool']]),
  fill: [
    [[2, 2], 1.5],
    [[2], true],
    [[3], 7, 'int32'],
    [[2], -Infinity],
  ],
  range: [
    [0, 5],
    [5, 1],
    [1, 5, -1],
    [5, 1, 2],
    [9, 0, -4],
    [0, 1, 0.3],
    [0, 0.3, 0.1],
    [2, 2],
    [0, 7, 2, 'int32'],
  ],
  linspace: [
    [0, 1, 5],
    [3, -2, 4],
    [2, 9, 1],
  ],
  eye: [[3], [2, 3], [3, 2], [2, 2, [3]], [2, 3, [2, 1], 'int32'], [2, undefined, undefined, 'bool']],
  rand: [
    [[2, 2], () => 1.5],
    [[3], () => 2, 'int32'],
  ],
  variable: [[wave([2, 2])], [ints([1, 2]), false], [floats([1.5]), true, undefined, 'int32']],
  diag: [
    [wave([3])],
    [
      ints([
        [1, 2],
        [3, 4],
      ]),
    ],
  ],
  meshgrid: [[wave([3]), wave([2], 2)], [[1, 2, 3], [4, 5], { indexing: 'ij' }], [wave([2])], []],
  sparseToDense: [
    [ints([1, 3]), floats([5, 6]), [5]],
    [
      ints([
        [0, 1],
        [1, 0],
      ]),
      ints(7),
      [2, 2],
      1,
    ],
    [2, 4, [3], -1],
  ],
  oneHot: [
    [ints([0, 2, -1]), 3],
    [1, 3],
    [ints([[0], [1]]), 2, 5, -1],
    [[1, 0], 3, 0.5, 0.1, 'float32'],
  ],
  ...each('signal.hannWindow signal.hammingWindow', [[6], [5]]),
}
