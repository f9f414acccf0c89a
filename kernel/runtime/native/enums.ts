/** The engine's enums. Each list has the order of its twin in `native/enums.h`, which a test checks. */

const KERNELS = [
  'Map',
  'Cast',
  'Reduce',
  'ArgReduce',
  'Scan',
  'TopK',
  'Softmax',
  'CrossEntropy',
  'Copy',
  'Gather',
  'GatherNd',
  'ScatterNd',
  'OneHot',
  'BandPart',
  'Range',
  'MatMul',
  'Cholesky',
  'Solve',
  'TriangularSolve',
  'Determinant',
  'Convolution',
  'Pool',
  'Random',
  'Multinomial',
  'Update',
  'Statistics',
  'Histogram',
] as const

// prettier-ignore
const MAP_OPS = [
  'Abs', 'Neg', 'Sign', 'Square', 'Sqrt', 'Rsqrt', 'Reciprocal', 'Exp', 'Expm1', 'Log', 'Log1p', 'Sin', 'Cos', 'Tan',
  'Asin', 'Acos', 'Atan', 'Sinh', 'Cosh', 'Tanh', 'Asinh', 'Acosh', 'Atanh', 'Erf', 'Erfc', 'Floor', 'Ceil', 'Round',
  'IsNan', 'IsInf', 'IsFinite', 'LogicalNot', 'Sigmoid', 'Softplus', 'Softsign', 'Relu', 'Relu6', 'LeakyRelu', 'Elu',
  'Selu', 'AddV2', 'Sub', 'Mul', 'RealDiv', 'DivNoNan', 'FloorDiv', 'FloorMod', 'Pow', 'Maximum', 'Minimum',
  'SquaredDifference', 'Atan2', 'Xlogy', 'Xdivy', 'Equal', 'NotEqual', 'Less', 'LessEqual', 'Greater', 'GreaterEqual',
  'LogicalAnd', 'LogicalOr', 'TanhGrad', 'SigmoidGrad', 'SqrtGrad', 'RsqrtGrad', 'ReciprocalGrad', 'ReluGrad',
  'Relu6Grad', 'LeakyReluGrad', 'EluGrad', 'SeluGrad', 'SoftplusGrad', 'SoftsignGrad', 'SelectV2', 'ClipByValue',
] as const

const REDUCE_OPS = ['Sum', 'Mean', 'Prod', 'Max', 'Min'] as const
const CONVOLUTION_PASSES = ['Forward', 'BackpropInput', 'BackpropFilter'] as const
const POOL_OPS = ['Max', 'MaxGrad', 'MaxGradGrad', 'Avg', 'AvgGrad'] as const
const DISTRIBUTIONS = ['Uniform', 'UniformInt', 'Normal', 'TruncatedNormal'] as const
const UPDATE_RULES = ['GradientDescent', 'Momentum', 'RmsProp', 'Adam'] as const

function numbered<const Name extends string>(names: readonly Name[]): Readonly<Record<Name, number>> {
  return Object.fromEntries(names.map((name, index) => [name, index])) as Record<Name, number>
}

export const Kernel = numbered(KERNELS)
export const MapOp = numbered(MAP_OPS)
export const ReduceOp = numbered(REDUCE_OPS)
export const ConvolutionPass = numbered(CONVOLUTION_PASSES)
export const PoolOp = numbered(POOL_OPS)
export const Distribution = numbered(DISTRIBUTIONS)
export const UpdateRule = numbered(UPDATE_RULES)
