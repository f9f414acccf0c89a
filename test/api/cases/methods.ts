// Methods that are not simply a function with its first argument in front. The first argument of a call is the tensor.
import { bools, type Cases, each, floats, ints, wave } from '../samples.ts'

const [matrix, other] = [wave([3, 4], 1, 3), wave([3, 4], 2)]

export const methods: Cases = {
  ...each('flatten as1D toFloat toInt', [[matrix], [ints([[1], [0]])], [floats(2)]]),
  toBool: [[floats([0, 0.5, -2])]],
  asScalar: [[floats([[3]])]],
  as2D: [
    [matrix, 2, 6],
    [matrix, -1, 2],
  ],
  as3D: [[matrix, 2, 3, 2]],
  as4D: [[matrix, 2, 3, 1, 2]],
  as5D: [[matrix, 1, 2, 3, 1, 2]],
  asType: [[matrix, 'int32']],
  reshapeAs: [[matrix, wave([6, 2])]],
  concat: [
    [matrix, other],
    [matrix, [other, matrix], 1],
  ],
  stack: [
    [matrix, other],
    [matrix, [other, matrix], 1],
  ],
  where: [[matrix, bools([true, false, false, true]), other]],
  resizeBilinear: [[wave([2, 3, 1]), [3, 5]]],
  resizeNearestNeighbor: [[wave([2, 3, 1]), [3, 5], true]],
}
