import { bools, type Cases, each, floats, ints, wave } from '../samples.ts'

const [vector, matrix, cube, block] = [wave([4]), wave([3, 4], 2), wave([2, 3, 4], 3), wave([2, 2, 3, 2], 4)]
const whole = ints([
  [3, 1, 3, 0],
  [2, 2, 5, 1],
  [3, 1, 3, 0],
])
const mask = bools([
  [true, false, true, true],
  [false, false, true, false],
  [true, true, false, false],
])
const sorted = floats([
  [0, 1, 1, 3, 7],
  [-2, 0, 0, 0, 5],
])
const sought = floats([
  [1, -1, 8],
  [0, 5, 2],
])

export const structure: Cases = {
  reshape: [
    [cube, [4, 6]],
    [cube, [-1, 2]],
    [floats([5]), []],
    [mask, [12]],
  ],
  transpose: [[matrix], [cube], [cube, [1, 0, 2]], [vector], [whole]],
  expandDims: [[matrix], [matrix, 2], [matrix, -1], [floats(2)]],
  squeeze: [[wave([1, 3, 1])], [wave([1, 3, 1]), [2]], [wave([1, 3, 1]), [-3]], [wave([1, 3]), []]],
  broadcastTo: [
    [vector, [2, 4]],
    [wave([3, 1]), [2, 3, 2]],
  ],
  tile: [
    [matrix, [2, 1]],
    [vector, [3]],
    [mask, [1, 2]],
  ],
  reverse: [[cube], [cube, 1], [cube, [0, -1]], [matrix, []]],
  reverse1d: [[vector]],
  reverse2d: [[matrix, 1]],
  reverse3d: [[cube, [0, 2]]],
  reverse4d: [[block, 2]],
  ensureShape: [[matrix, [3, null]]],

  concat: [[[matrix, wave([1, 4])]], [[cube, cube, cube], -1], [[vector]], [[vector, [1, 2]]], [[whole, whole], 1]],
  concat1d: [[[vector, vector]]],
  concat2d: [[[matrix, matrix], 1]],
  concat3d: [[[cube, cube], 2]],
  concat4d: [[[block, block], 0]],
  stack: [[[matrix, wave([3, 4])]], [[matrix, matrix], 2], [[floats(1), floats(2)]], [[vector]]],
  split: [
    [matrix, 3],
    [matrix, 2, 1],
    [matrix, [1, 3], -1],
    [matrix, [1, -1, 1], 1],
  ],
  unstack: [[matrix], [cube, 2], [cube, -2], [vector]],

  slice: [
    [cube, 1],
    [cube, [0, 1], [1, 2]],
    [cube, [1, 1, 1], [1, -1, 2]],
    [matrix, 1, 1],
    [vector, 4],
  ],
  slice1d: [[vector, 1, 2]],
  slice2d: [[matrix, [1, 1], [2, 2]]],
  slice3d: [[cube, [0, 1, 1], [2, 1, 2]]],
  slice4d: [[block, [0, 1, 1, 0], [2, 1, 2, 1]]],
  stridedSlice: [
    [cube, [0, 0, 0], [2, 3, 4], [1, 2, 3]],
    [cube, [1, -1], [2, 0], [1, -1]],
    [cube, [1, 0], [2, 0], [1, 1], 2, 2, 0, 0, 1],
    [cube, [0, 0, 1], [0, 0, 3], [1, 1, 1], 0, 0, 2, 1],
  ],
  pad: [
    [
      matrix,
      [
        [1, 0],
        [2, 1],
      ],
    ],
    [vector, [[0, 2]], -1.5],
    [
      whole,
      [
        [0, 1],
        [1, 0],
      ],
      9,
    ],
  ],
  pad1d: [[vector, [1, 2], 3]],
  pad2d: [
    [
      matrix,
      [
        [1, 1],
        [0, 1],
      ],
    ],
  ],
  pad3d: [
    [
      cube,
      [
        [1, 0],
        [0, 0],
        [0, 1],
      ],
    ],
  ],
  pad4d: [
    [
      block,
      [
        [0, 0],
        [1, 1],
        [1, 0],
        [0, 0],
      ],
      2,
    ],
  ],
  mirrorPad: [
    [
      matrix,
      [
        [2, 1],
        [0, 3],
      ],
      'reflect',
    ],
    [
      matrix,
      [
        [3, 0],
        [1, 4],
      ],
      'symmetric',
    ],
    [vector, [[0, 0]], 'reflect'],
  ],

  gather: [
    [matrix, ints([2, 0, 2])],
    [matrix, [3, 1], 1],
    [cube, ints([[0], [3]]), -1],
    [matrix, 1],
    [
      matrix,
      ints([
        [0, 1],
        [3, 3],
        [2, 0],
      ]),
      1,
      1,
    ],
  ],
  gatherND: [
    [
      cube,
      ints([
        [0, 1],
        [1, 2],
      ]),
    ],
    [
      matrix,
      [
        [2, 3],
        [0, 0],
      ],
    ],
  ],
  scatterND: [
    [ints([[3], [1], [3]]), wave([3]), [5]],
    [[[1]], wave([1, 2]), [3, 2]],
  ],
  tensorScatterUpdate: [
    [
      matrix,
      ints([
        [0, 1],
        [2, 2],
      ]),
      wave([2]),
    ],
    [matrix, ints([[1]]), wave([1, 4])],
  ],
  unsortedSegmentSum: [
    [matrix, ints([1, 0, 1]), 3],
    [vector, [0, -1, 1, 1], 2],
  ],

  topk: [[matrix], [cube, 3], [whole, 2], [vector, 0]],
  inTopKAsync: [
    [matrix, ints([0, 1, 2])],
    [matrix, floats([3, 1, 2]), 2],
  ],
  whereAsync: [[mask], [bools([false, false])], [bools([false, true, true])]],
  booleanMaskAsync: [
    [matrix, mask],
    [matrix, bools([true, false, true])],
    [cube, mask, 1],
  ],
  unique: [
    [ints([4, 1, 4, 9, 1, 1, 0])],
    [floats([2.5])],
    [whole],
    [
      ints([
        [1, 0, 1],
        [2, 5, 2],
      ]),
      1,
    ],
  ],
  searchSorted: [
    [sorted, sought],
    [sorted, sought, 'right'],
  ],
  ...each('lowerBound upperBound', [[sorted, sought]]),
  setdiff1dAsync: [
    [ints([1, 2, 3, 2, 5, 6]), ints([5, 1, 9])],
    [floats([1]), floats([])],
  ],
  bincount: [
    [ints([1, 1, 3, 7]), [], 5],
    [ints([1, 1, 3, 0]), vector, 4],
  ],
  denseBincount: [
    [ints([1, 1, 3]), [], 3],
    [whole, [], 4],
    [whole, matrix, 6],
    [whole, [], 4, true],
  ],
  'math.confusionMatrix': [
    [ints([0, 1, 2, 1]), ints([0, 2, 2, 1]), 3],
    [[1, 0], [1, 1], 2],
  ],
  'signal.frame': [
    [wave([7]), 3, 2],
    [wave([7]), 4, 3, true, 9],
    [vector, 5, 1],
  ],
}
