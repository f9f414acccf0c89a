// The top-level names of TensorFlow.js that Tapescope lacks. Each throws an error that says what to use instead.
// They are internal, and so stay out of the types and the editor's suggestions.
import { lacking } from './lacking.ts'

/** @internal */
export const { complex, real, imag, fft, ifft, rfft, irfft, spectral } = lacking(
  'tf',
  'There are no complex dtypes. Keep real and imaginary parts as two tensors, and transform them with tf.matMul.',
)

/** @internal */
export const { raggedGather, raggedRange, raggedTensorToTensor, sparse } = lacking(
  'tf',
  'Tensors are dense. Pad and mask them, or use tf.gather, tf.scatterND and tf.unsortedSegmentSum.',
)

/** @internal */
export const { string } = lacking('tf', 'There are no string tensors. Turn text into indices in JavaScript.')

/** @internal */
export const { fused } = lacking('tf', 'Write the steps out, as in x.matMul(w).add(b).relu().')

/** @internal */
export const { bitwiseAnd } = lacking('tf', 'Use tf.logicalAnd for bools, or tf.mod and tf.floorDiv to take bits.')

/** @internal */
export const { broadcastArgs } = lacking('tf', 'Read the shape of tf.add(a, b), or use tf.broadcastTo.')

/** @internal */
export const { maxPoolWithArgmax } = lacking('tf', 'Use tf.maxPool. The gradient of its sum marks each maximum.')

/** @internal */
export const { randomGamma } = lacking('tf', 'Pass a sampler of your own to tf.rand.')

/** @internal */
export const { cosineWindow, enclosingPowerOfTwo } = lacking('tf', 'Use tf.signal.hannWindow, or compute it with Math.')

/** @internal */
export const { upcastType, sumOutType } = lacking('tf', 'Read the dtype of a result, as in tf.add(a, b).dtype.')

/** @internal */
export const { memory } = lacking('tf', 'Tensors are garbage collected, and not counted. See process.memoryUsage().')

/** @internal */
export const { time, profile } = lacking('tf', 'Ops finish before they return, so time them with performance.now().')

/** @internal */
export const { enableDebugMode } = lacking(
  'tf',
  'The debugger finds NaNs by itself, and tf.checkNumerics throws on one.',
)

/** @internal */
export const { enableProdMode, deprecationWarn, disableDeprecationWarnings, env, ENV, Environment, setPlatform } =
  lacking('tf', 'There are no modes or flags to set, so leave the call out.')

/** @internal */
export const {
  setBackend,
  getBackend,
  backend,
  engine,
  findBackend,
  findBackendFactory,
  registerBackend,
  removeBackend,
  KernelBackend,
  DataStorage,
  MathBackendCPU,
  MathBackendWebGL,
  GPGPUContext,
  forceHalfFloat,
  setWebGLContext,
  webgl,
} = lacking('tf', 'There is one native engine, so leave the call out. Choose where ops run with tf.device.')

/** @internal */
export const {
  op,
  registerKernel,
  unregisterKernel,
  getKernel,
  getKernelsForBackend,
  copyRegisteredKernels,
  registerGradient,
  unregisterGradient,
  getGradient,
  deregisterOp,
  backend_util,
  broadcast_util,
  device_util,
  gather_util,
  gpgpu_util,
  kernel_impls,
  scatter_util,
  shared,
  slice_util,
  tensor_util,
  webgl_util,
} = lacking('tf', 'Add an op with tf.registerOp or a gradient with tf.customGrad, and see the ops with tf.listOps.')

/** @internal */
export const { test_util } = lacking('tf', 'Compare arraySync() in your test runner, and use tf.checkGradients.')

/** @internal */
export const { OptimizerConstructors } = lacking('tf', 'Use tf.train.')

/** @internal */
export const { browser } = lacking(
  'tf',
  'Code runs in Node. Make pixels a tensor with tf.tensor3d, and show one with image(t).',
)

/** @internal */
export const { data } = lacking(
  'tf',
  'Load data with tf.io.readCsv and its like, and batch it with tf.util.shuffle and tf.gather.',
)

/** @internal */
export const { loadLayersModel, loadGraphModel, loadGraphModelSync, GraphModel, models, serialization } = lacking(
  'tf',
  'Build the model in code, and load its weights with tf.io.loadCheckpoint or tf.io.readSafetensors.',
)

/** @internal */
export const { model, input, InputSpec, SymbolicTensor } = lacking(
  'tf',
  'Use tf.sequential, or call layer.apply(x) in a function of your own and train it with optimizer.minimize.',
)

/** @internal */
export const { RNN } = lacking('tf', 'Use tf.layers.simpleRNN, gru or lstm, or loop over tf.unstack(x, 1) yourself.')
