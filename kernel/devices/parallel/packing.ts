/** The ops that move tensors onto and off a parallel device. Each is the other's gradient. */
import { Reason } from '../../../shared/recording/placement.ts'
import { zerosLike } from '../../ops/algebra.ts'
import { linearFormula, tex } from '../../ops/signatures.ts'
import type { Device } from '../../runtime/device.ts'
import { apply, copyTo, dispatch } from '../../runtime/dispatch.ts'
import { isHandle } from '../../runtime/handle.ts'
import type { Op } from '../../runtime/op.ts'
import { currentDevice, onDevice } from '../../runtime/placement.ts'
import { prepareOp } from '../../runtime/registry.ts'
import { Tensor, viewOf } from '../../runtime/tensor.ts'
import { parallelTensor } from './parallel-handle.ts'

/** A device that is laid over components. */
export interface Spanning extends Device {
  readonly components: readonly Device[]
}

/** One component's share of an op's input. A setting, such as an axis, is the same for all. */
export function componentOf(tensor: Tensor, index: number, device: Device): Tensor {
  const { dims, dtype, contents } = tensor
  if (!isHandle(contents)) return new Tensor(dims, dtype, contents, device)
  // Whatever else a tensor of a parallel device holds is poison, which the op then passes on.
  return contents.components?.[index] ?? tensor
}

export function zerosBeside(tensor: Tensor): Tensor {
  return onDevice(tensor.home, () => zerosLike(tensor), Reason.Gradient)
}

/** Tensors that are not yet on their components are copied there. One made in the scope gives its own component. */
export function pack(device: Spanning, tensors: readonly Tensor[], reason: Reason = Reason.Request): Tensor {
  const placed = tensors.map((tensor, index) => {
    if (tensor.home === device) return unpack(tensor, reason)[index]
    const component = device.components[index]
    return tensor.home === component ? tensor : copyTo(component, tensor, reason)
  })
  return onDevice(device, () => apply(ParallelPack, placed), reason)
}

export function unpack(tensor: Tensor, reason: Reason = Reason.Request): Tensor[] {
  const N = (tensor.home as Spanning).components.length
  return onDevice(tensor.home, () => dispatch(ParallelUnpack, [tensor], { N }), reason)
}

export const ParallelPack: Op = prepareOp({
  name: 'ParallelPack',
  inputs: { components: { type: 'T', count: 'N' } },
  outputs: { output: 'T' },
  shape: () => [],
  kernel: {
    compute: (components) => [
      parallelTensor(
        components.map((component) => viewOf(component)),
        currentDevice(),
      ),
    ],
  },
  vjp: ([g]) => unpack(g, Reason.Gradient),
  jvp: (tangents, { inputs, device }) => [
    pack(
      device as Spanning,
      tangents.map((tangent, index) => tangent ?? zerosBeside(inputs[index])),
      Reason.Gradient,
    ),
  ],
  formula: linearFormula(tex`\langle #0, \dots \rangle`, tex`\operatorname{component}(#g)`),
})

export const ParallelUnpack: Op<{ N: number }> = prepareOp<{ N: number }>({
  name: 'ParallelUnpack',
  inputs: { input: 'T' },
  outputs: { components: { type: 'T', count: 'N' } },
  attrs: { N: { type: 'int' } },
  shape: () => [],
  kernel: {
    compute: ([x]) => (x.home as Spanning).components.map((device, index) => viewOf(componentOf(x, index, device))),
  },
  vjp: (cotangents, { device }) => [pack(device as Spanning, cotangents, Reason.Gradient)],
  jvp: ([tangent]) => unpack(tangent!, Reason.Gradient),
  formula: linearFormula(tex`\operatorname{component}(#0)`, tex`\langle #g, \dots \rangle`),
})
