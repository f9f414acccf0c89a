// `tf.signal`.
import type { Tensor, Tensor1D, Tensor2D } from '../../runtime/tensor.ts'
import { checkInteger, checkRank } from '../arguments.ts'
import { add, mul, sub } from '../functions/arithmetic.ts'
import { ones, range } from '../functions/creation.ts'
import { gather } from '../functions/indexing.ts'
import { cos } from '../functions/math.ts'
import { pad } from '../functions/padding.ts'
import { expandDims } from '../functions/shaping.ts'
import { lacking } from '../lacking.ts'
import { type Operand, toTensor } from '../operands.ts'

/** As in TensorFlow, a window of even length is periodic and one of odd length is symmetric. */
function raisedCosine(caller: string, length: number, mean: number): Tensor {
  if (checkInteger(caller, 'windowLength', length, 1) === 1) return ones([1])
  const angles = mul(range(0, length), (2 * Math.PI) / (length - (length % 2)))
  return sub(mean, mul(cos(angles), 1 - mean))
}

/** A Hann window: one arch of a cosine, from 0 up to 1 and back. */
export function hannWindow(windowLength: number): Tensor1D {
  return raisedCosine('signal.hannWindow', windowLength, 0.5)
}

/** A Hamming window: one arch of a cosine, from 0.08 up to 1 and back. */
export function hammingWindow(windowLength: number): Tensor1D {
  return raisedCosine('signal.hammingWindow', windowLength, 0.54)
}

/** Cuts a vector into rows of `frameLength` that start `frameStep` apart. `padEnd` also keeps those that run over. */
export function frame(
  signal: Operand,
  frameLength: number,
  frameStep: number,
  padEnd: boolean = false,
  padValue: number = 0,
): Tensor2D {
  const caller = 'signal.frame'
  const samples = toTensor(caller, signal)
  checkRank(caller, 'the signal', samples, [1])
  checkInteger(caller, 'frameLength', frameLength, 1)
  checkInteger(caller, 'frameStep', frameStep, 1)
  const starts = range(0, Math.max(0, padEnd ? samples.size : samples.size - frameLength + 1), frameStep, 'int32')
  const source = padEnd ? pad(samples, [[0, frameLength - 1]], padValue) : samples
  return gather(source, add(expandDims(starts, 1), range(0, frameLength, 1, 'int32')))
}

/** @internal */
export const { stft } = lacking(
  'tf.signal',
  'There are no complex dtypes. Multiply tf.signal.frame by matrices of cosines and sines instead.',
)
