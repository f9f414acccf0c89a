/** TensorFlow ops that the engine lacks, in terms of those that it has. Their gradients follow from the parts'. */
import { type DType, isFloat } from '../../../shared/dtype.ts'
import { formatShape } from '../../../shared/shape.ts'
import { areCompatible, formatPartialShape, type PartialShape, type TensorType } from '../../graph/tensor-type.ts'
import { add, call, cast, div, mul, reshape, select, square, sub, sum, transpose } from '../../ops/algebra.ts'
import * as ops from '../../ops/index.ts'
import { checkRank, countOf, upTo } from '../../ops/shape-rules.ts'
import { apply } from '../../runtime/dispatch.ts'
import { invalid } from '../../runtime/errors.ts'
import { encode, leaf, setting } from '../../runtime/leaves.ts'
import type { Attrs } from '../../runtime/op.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { integersOf } from '../../runtime/values.ts'
import { batchToSpaceND, depthToSpace, spaceToBatchND } from '../functions/blocks.ts'
import { localResponseNormalization } from '../functions/networks.ts'
import { mirrorPad } from '../functions/padding.ts'
import { conv3d } from '../functions/volumes.ts'
import { resizeBilinear, resizeNearestNeighbor } from '../namespaces/image.ts'

/** Older names of ops that we have, with the same inputs and attrs. */
export const RENAMED_OPS: ReadonlyMap<string, string> = new Map([
  ['Add', 'AddV2'],
  ['BatchMatMul', 'BatchMatMulV2'],
  ['BiasAddV1', 'BiasAdd'],
  ['DeepCopy', 'Identity'],
  ['GuaranteeConst', 'Identity'],
  ['Inv', 'Reciprocal'],
  ['Rint', 'Round'],
  ['Snapshot', 'Identity'],
])

/** A file may leave out an attr that has its default, or give one any value at all. */
type Loose<Known> = Attrs & Partial<Known>

export interface Composition<Known = object> {
  /** How many inputs it takes, if that is fixed. */
  readonly arity?: number
  /** By default there is one output, with the first input's dtype and an unknown shape. */
  outputs?(this: void, inputs: readonly TensorType[], attrs: Loose<Known>): TensorType[]
  run(inputs: readonly Tensor[], attrs: Loose<Known>): Tensor | readonly Tensor[]
}

const sameTypes = (inputs: readonly TensorType[]): TensorType[] => inputs.map(({ dtype, shape }) => ({ dtype, shape }))
const identity = (x: Tensor): Tensor => call(ops.Identity, x)
const integer = (value: number, dtype: DType): Tensor => leaf(encode([value], dtype), [], dtype, 'literal')

function pairsOf(tensor: Tensor): number[][] {
  const flat = integersOf(tensor)
  return upTo(flat.length >> 1).map((pair) => flat.slice(2 * pair, 2 * pair + 2))
}

/** The remainder that has the dividend's sign. */
function truncatedRemainder(x: Tensor, y: Tensor): Tensor {
  return mul(call(ops.Sign, x), call(ops.FloorMod, call(ops.Abs, x), call(ops.Abs, y)))
}

function truncatedQuotient(x: Tensor, y: Tensor): Tensor {
  return call(ops.FloorDiv, x.dtype === 'uint8' ? x : sub(x, truncatedRemainder(x, y)), y)
}

type BatchNormAttrs = { epsilon: number; is_training: boolean; data_format: string; exponential_avg_factor: number }

/** After the result come the mean and the variance, and then scratch space that only TensorFlow's gradient op reads. */
function fusedBatchNorm(outputCount: number): Composition<BatchNormAttrs> {
  return {
    arity: 5,
    outputs: ([x, scale]) => sameTypes([x, ...Array<TensorType>(outputCount - 1).fill(scale)]),
    run([given, scale, offset, oldMean, oldVariance], attrs) {
      const { epsilon = 1e-4, is_training = true, data_format = 'NHWC', exponential_avg_factor: factor = 1 } = attrs
      const x = cast(given, scale.dtype)
      const axis = String(data_format).startsWith('NC') ? 1 : x.rank - 1
      const alongChannels = (values: Tensor): Tensor =>
        reshape(values, [x.dims[axis], ...Array<number>(x.rank - 1 - axis).fill(1)])
      const average = (values: Tensor): Tensor => apply(ops.Mean, [values, setting(upTo(x.rank).toSpliced(axis, 1))])
      const mean = is_training ? average(x) : oldMean
      const centered = sub(x, alongChannels(mean))
      const variance = is_training ? average(square(centered)) : oldVariance
      const gain = mul(call(ops.Rsqrt, add(variance, epsilon)), scale)
      const y = cast(add(mul(centered, alongChannels(gain)), alongChannels(offset)), given.dtype)
      if (!is_training) return [y, mean, variance, mean, variance, mean].slice(0, outputCount)
      const count = x.size / x.dims[axis]
      const moved = (old: Tensor, now: Tensor): Tensor =>
        factor === 1 ? now : add(mul(old, 1 - factor), mul(now, factor))
      const unbiased = mul(variance, count / Math.max(1, count - 1))
      return [y, moved(oldMean, mean), moved(oldVariance, unbiased), mean, variance, mean].slice(0, outputCount)
    },
  }
}

type ResizeAttrs = { align_corners: boolean; half_pixel_centers: boolean }
type BlockAttrs = { block_size: number; data_format: 'NHWC' | 'NCHW' }
type ShapeAttrs = { out_type: DType }

const spaceToDepth: Composition<BlockAttrs> = {
  arity: 1,
  run([x], { block_size: side = 0, data_format }) {
    checkRank('the input', x.dims, 4)
    const image = data_format === 'NCHW' ? transpose(x, [0, 2, 3, 1]) : x
    const [count, height, width, channels] = image.dims
    const cut = reshape(image, [count, height / side, side, width / side, side, channels])
    const y = reshape(transpose(cut, [0, 1, 3, 2, 4, 5]), [count, height / side, width / side, side ** 2 * channels])
    return data_format === 'NCHW' ? transpose(y, [0, 3, 1, 2]) : y
  },
}

const withShape: Composition<{ shape: PartialShape }> = {
  arity: 1,
  outputs: ([{ dtype }], { shape = null }) => [{ dtype, shape }],
  run([x], { shape = null }) {
    if (areCompatible(x.dims, shape)) return identity(x)
    throw invalid(`The shape must be ${formatPartialShape(shape)}, but is ${formatShape(x.dims)}.`)
  },
}

const count = (of: (x: Tensor) => number): Composition<ShapeAttrs> => ({
  arity: 1,
  outputs: (_, { out_type = 'int32' }) => [{ dtype: out_type, shape: [] }],
  run: ([x], { out_type = 'int32' }) => integer(of(x), out_type),
})

const binary = (rule: (x: Tensor, y: Tensor) => Tensor): Composition => ({ arity: 2, run: ([x, y]) => rule(x, y) })

/** Infers `Known`, and then forgets it. */
const composition = <Known>(typed: Composition<Known>): Composition => typed as Composition

export const COMPOSED_OPS: ReadonlyMap<string, Composition> = new Map(
  Object.entries<Composition>({
    NoOp: { arity: 0, outputs: () => [], run: () => [] },
    IdentityN: { outputs: sameTypes, run: (inputs) => inputs.map(identity) },
    PlaceholderWithDefault: composition(withShape),
    EnsureShape: composition(withShape),
    Assert: {
      arity: 2,
      outputs: () => [],
      run([condition]) {
        if (countOf('the condition', cast(condition, 'int32')) === 0) throw invalid("The model's own assertion failed.")
        return []
      },
    },
    Size: composition(count((x) => x.size)),
    Rank: composition(count((x) => x.rank)),
    ShapeN: composition<ShapeAttrs>({
      outputs: (inputs, { out_type = 'int32' }) =>
        inputs.map(({ shape }) => ({ dtype: out_type, shape: [shape?.length ?? null] })),
      run: (inputs, { out_type = 'int32' }) => inputs.map((x) => apply(ops.Shape, [x], { out_type })),
    }),

    Div: binary((x, y) => (isFloat(x.dtype) ? div(x, y) : truncatedQuotient(x, y))),
    TruncateDiv: binary(truncatedQuotient),
    Mod: binary(truncatedRemainder),
    TruncateMod: binary(truncatedRemainder),
    MulNoNan: binary((x, y) => mul(select(call(ops.Equal, y, 0), 0, x), y)),
    L2Loss: { arity: 1, run: ([x]) => div(sum(square(x)), 2) },
    Gather: binary((params, indices) => apply(ops.GatherV2, [params, indices, setting(0)])),
    Concat: {
      outputs: (inputs) => inputs.slice(-1).map(({ dtype }) => ({ dtype, shape: null })),
      run: ([axis, ...values]) => apply(ops.ConcatV2, [...values, axis]),
    },
    // A vector of conditions chooses whole rows.
    Select: {
      arity: 3,
      outputs: ([, x]) => sameTypes([x]),
      run([condition, x, y]) {
        const rows = x.dims.map((size, axis) => (axis === 0 ? size : 1))
        return select(condition.rank === 1 ? reshape(condition, rows) : condition, x, y)
      },
    },

    FusedBatchNorm: composition(fusedBatchNorm(5)),
    FusedBatchNormV2: composition(fusedBatchNorm(5)),
    FusedBatchNormV3: composition(fusedBatchNorm(6)),
    LRN: composition<{ depth_radius: number; bias: number; alpha: number; beta: number }>({
      arity: 1,
      outputs: sameTypes,
      run: ([x], { depth_radius, bias, alpha, beta }) => localResponseNormalization(x, depth_radius, bias, alpha, beta),
    }),
    Conv3D: composition<{ strides: number[]; dilations: number[]; padding: string; data_format: 'NDHWC' | 'NCDHW' }>({
      arity: 2,
      run([x, filter], { strides = [], dilations = [1, 1, 1, 1, 1], padding, data_format }) {
        const spatial = (sizes: number[]): number[] =>
          Array.from(sizes).slice(...(data_format === 'NCDHW' ? [2] : [1, 4]))
        const pad = padding === 'SAME' ? 'same' : 'valid'
        return conv3d(x, filter, spatial(strides), pad, data_format, spatial(dilations))
      },
    }),
    MirrorPad: {
      arity: 2,
      run: ([x, paddings], { mode }) => mirrorPad(x, pairsOf(paddings), mode === 'REFLECT' ? 'reflect' : 'symmetric'),
    },
    SpaceToBatchND: {
      arity: 3,
      run: ([x, block, paddings]) => spaceToBatchND(x, integersOf(block), pairsOf(paddings)),
    },
    BatchToSpaceND: { arity: 3, run: ([x, block, crops]) => batchToSpaceND(x, integersOf(block), pairsOf(crops)) },
    SpaceToDepth: composition(spaceToDepth),
    DepthToSpace: composition<BlockAttrs>({
      arity: 1,
      run: ([x], { block_size = 0, data_format }) => depthToSpace(x, block_size, data_format),
    }),
    ResizeBilinear: composition<ResizeAttrs>({
      arity: 2,
      outputs: () => [{ dtype: 'float32', shape: null }],
      run: ([images, size], { align_corners, half_pixel_centers }) =>
        resizeBilinear(cast(images, 'float32'), integersOf(size), align_corners, half_pixel_centers),
    }),
    ResizeNearestNeighbor: composition<ResizeAttrs>({
      arity: 2,
      run: ([images, size], { align_corners, half_pixel_centers }) =>
        resizeNearestNeighbor(images, integersOf(size), align_corners, half_pixel_centers),
    }),
  }),
)

const toChannelsLast = (values: unknown, width: number = 1): unknown =>
  Array.isArray(values) && values.length > 0
    ? [0, 2, 3, 1].flatMap((axis) => (values as number[]).slice(axis * width, (axis + 1) * width))
    : values

/** Our convolutions and pools take their channels last, so a node that has them first goes between two transposes. */
export const CHANNELS_FIRST_OPS: ReadonlyMap<string, Composition> = new Map(
  [ops.Conv2D, ops.DepthwiseConv2dNative, ops.MaxPool, ops.AvgPool].map((op): [string, Composition] => [
    op.name,
    {
      arity: op.inputs.length,
      run([image, ...rest], { strides, dilations, ksize, explicit_paddings, padding }) {
        const attrs = {
          padding,
          strides: toChannelsLast(strides),
          dilations: toChannelsLast(dilations),
          ksize: toChannelsLast(ksize),
          explicit_paddings: toChannelsLast(explicit_paddings, 2),
        }
        return transpose(apply(op as never, [transpose(image, [0, 2, 3, 1]), ...rest], attrs), [0, 3, 1, 2])
      },
    },
  ]),
)
