// The methods of TensorFlow.js's tensors that ours lack. They are not declared, so the editor does not offer them.
import { Tensor } from '../../runtime/tensor.ts'
import { lacking } from '../lacking.ts'

const ADVICE: readonly (readonly [names: readonly string[], advice: string])[] = [
  [['fft', 'ifft', 'rfft', 'irfft'], 'There are no complex dtypes. Multiply by matrices of cosines and sines instead.'],
  [['bytes', 'dataToGPU'], 'Read the elements with dataSync().'],
  [['throwIfDisposed'], 'Tensors are never disposed, so leave the call out.'],
]

for (const [names, advice] of ADVICE) {
  const standIns = lacking('Tensor', advice)
  for (const name of names) {
    Object.defineProperty(Tensor.prototype, name, { value: standIns[name], writable: true, configurable: true })
  }
}
