/** Calls that the built-in engine can compute and TensorFlow cannot, such as the gradient of a dilated convolution. */
import { shortDeviceName } from '../../../shared/device-name.ts'
import { hostDevice } from '../../runtime/device-list.ts'
import { TapescopeError } from '../../runtime/errors.ts'
import type { Attrs, Op } from '../../runtime/op.ts'
import { Tensor } from '../../runtime/tensor.ts'
import type { TensorFlowDevice } from './device.ts'

/** Whether TensorFlow's error says that it has no kernel for a call that our shape rule accepted, and not that the values are bad. */
export function isGap(op: Op, error: unknown): boolean {
  if (!(error instanceof TapescopeError)) return false
  if (error.code === 'NOT_FOUND' || error.code === 'UNIMPLEMENTED') return true
  // No values are bad for an op with a window.
  const refusesKind = op.definition.attrs?.strides !== undefined || /the attr \w+ must be one of/.test(error.message)
  return error.code === 'INVALID_ARGUMENT' && refusesKind
}

const reported = new Set<string>()

/** Computes in host memory, and sends the results back. That is slow, so it is said, once for each op and device. */
export function bridgeGap(device: TensorFlowDevice, op: Op, inputs: readonly Tensor[], attrs: Attrs): Tensor[] {
  const fetched = inputs.map(({ dims, dtype, storage }) => new Tensor(dims, dtype, storage, hostDevice))
  const outputs = hostDevice.execute(op, fetched, attrs)
  const warning =
    `${op.name}: TensorFlow has no kernel for these dtypes, shapes or attrs on ${shortDeviceName(device.name)}, ` +
    'so the built-in engine computes it, on copies.'
  if (!reported.has(warning)) console.warn(warning)
  reported.add(warning)
  return outputs.map((output) => new Tensor(output.dims, output.dtype, device.adopt(output), device))
}
