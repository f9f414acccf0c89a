import { type Call, type Cases, each, floats, ints, wave } from '../samples.ts'

const [images, image] = [wave([2, 5, 6, 2]), wave([5, 6, 2], 2)]
const [filter, square] = [wave([3, 2, 2, 3], 3), wave([3, 3, 2, 2], 4)]
const volumes = wave([2, 4, 3, 4, 2], 5)
const explicit = [
  [0, 0],
  [1, 2],
  [0, 1],
  [0, 0],
]
const bytes = ints([
  [[10], [200]],
  [[31], [4]],
])
const statistics = [wave([2], 2), wave([2], 3, 0.4, 1), wave([2], 4), wave([2], 5)]

const convolutions: Call[] = [
  [images, filter, 1, 'valid'],
  [images, filter, 2, 'same'],
  [image, filter, [1, 2], 'same'],
  [images, filter, 1, 'same', 'NHWC', [2, 1]],
  [images, square, 2, 1],
  [images, square, 2, 1, 'NHWC', 1, 'ceil'],
  [images, square, 3, 0, 'NHWC', 1, 'round'],
  [images, filter, 1, explicit],
]

export const images2d: Cases = {
  conv2d: [
    ...convolutions,
    [wave([2, 2, 5, 6]), filter, 2, 'same', 'NCHW'],
    [wave([2, 5, 6]), filter, 1, 'valid', 'NCHW'],
  ],
  depthwiseConv2d: convolutions,
  separableConv2d: [
    [images, filter, wave([1, 1, 6, 2]), 2, 'same'],
    [image, square, wave([1, 1, 4, 1]), 1, 'valid', 2],
  ],
  conv1d: [
    [image, wave([3, 2, 4]), 1, 'valid'],
    [wave([6, 2]), wave([2, 2, 1]), 2, 'same'],
    [image, wave([2, 2, 2]), 1, 'same', 'NWC', 2],
    [
      image,
      wave([3, 2, 1]),
      1,
      [
        [0, 0],
        [0, 0],
        [2, 0],
        [0, 0],
      ],
    ],
  ],
  conv2dTranspose: [
    [wave([2, 3, 3, 3]), filter, [2, 5, 6, 2], 2, 'same'],
    [wave([3, 5, 3]), filter, [5, 6, 2], 1, 'valid'],
    [wave([1, 3, 3, 2]), square, [1, 5, 5, 2], 2, 1],
  ],
  conv3d: [
    [volumes, wave([2, 2, 3, 2, 3]), 1, 'valid'],
    [volumes, wave([3, 2, 2, 2, 1]), [2, 1, 2], 'same'],
    [wave([4, 3, 4, 2]), wave([2, 1, 2, 2, 2]), 1, 'same', 'NDHWC', 2],
  ],
  conv3dTranspose: [
    [wave([2, 2, 3, 2, 2]), wave([3, 2, 2, 3, 2]), [2, 4, 3, 4, 3], [2, 1, 2], 'same'],
    [wave([2, 1, 2, 1]), wave([2, 2, 1, 2, 1]), [5, 2, 3, 2], 2, 'valid'],
  ],
  dilation2d: [
    [images, wave([2, 3, 2]), 1, 'valid'],
    [image, wave([3, 3, 2]), 2, 'same'],
    [images, wave([2, 2, 2]), 1, 'same', 2],
  ],
  maxPool: [
    [images, 2, 2, 'valid'],
    [image, [3, 2], [2, 1], 'same'],
    [images, 3, 2, 1],
    [images, 2, 2, 0, 'ceil'],
    [images, 3, 1, explicit],
    [bytes, 2, 1, 'same'],
  ],
  avgPool: [
    [images, 2, 2, 'valid'],
    [image, [3, 2], [2, 1], 'same'],
    [images, 3, 2, 1],
    [images, 2, 2, 0, 'ceil'],
    [images, 3, 1, explicit],
  ],
  ...each('maxPool3d avgPool3d', [
    [volumes, 2, 1, 'valid'],
    [volumes, [3, 2, 2], [2, 1, 2], 'same'],
    [wave([4, 3, 4, 2]), 2, 2, 'same'],
  ]),
  pool: [
    [images, 2, 'max', 'valid'],
    [image, 3, 'avg', 'same', 1, 2],
    [wave([1, 6, 6, 2]), 2, 'max', 'valid', 2],
    [wave([1, 6, 6, 2]), 2, 'avg', 'valid', 2],
  ],

  batchNorm: [
    [images, ...statistics],
    [images, ...statistics.slice(0, 2)],
    [image, ...statistics, 0.1],
    [image, 0.5, 2, undefined, 3],
  ],
  batchNorm2d: [[wave([3, 2]), ...statistics]],
  batchNorm3d: [[image, ...statistics]],
  batchNorm4d: [[images, ...statistics]],
  localResponseNormalization: [[images], [wave([2, 2, 7]), 2, 2, 0.3, 0.75]],
  movingAverage: [
    [wave([3]), wave([3], 2), 0.9, 3],
    [wave([3]), wave([3], 2), floats(0.5), undefined, false],
  ],
  basicLSTMCell: [[floats(1), wave([5, 8]), wave([8], 2), wave([2, 3], 3), wave([2, 2], 4), wave([2, 2], 5)]],

  depthToSpace: [[wave([2, 1, 2, 8]), 2]],
  spaceToBatchND: [
    [
      images,
      [2, 3],
      [
        [1, 0],
        [0, 0],
      ],
    ],
    [wave([2, 4]), [2], [[0, 0]]],
  ],
  batchToSpaceND: [
    [
      wave([12, 2, 2, 2]),
      [2, 3],
      [
        [1, 0],
        [0, 2],
      ],
    ],
    [wave([4, 2]), [2], [[0, 0]]],
  ],
  'image.resizeBilinear': [
    [images, [7, 4]],
    [image, [3, 9], true],
    [image, [8, 4], false, true],
    [bytes, [3, 3]],
    [image, [1, 1], true],
  ],
  'image.resizeNearestNeighbor': [
    [images, [7, 4]],
    [image, [3, 9], true],
    [image, [8, 4], false, true],
    [bytes, [3, 3]],
  ],
  'image.flipLeftRight': [[images]],
  'image.grayscaleToRGB': [[bytes], [wave([2, 2, 2, 1])]],
  'image.rgbToGrayscale': [[wave([2, 2, 3])], [ints([[[10, 200, 31]]])]],
}
