/** The ops that move tensors onto and off a parallel device. Each is the other's gradient. */
import { shortDeviceName } from '../../../shared/device-name.ts'
import { Reason } from '../../../shared/recording/placement.ts'
import { zerosLike } from '../../ops/algebra.ts'
import { linearFormula, tex } from '../../ops/signatures.ts'
import type { Device } from '../../runtime/device.ts'
import { apply, copyTo, dispatch } from '../../runtime/dispatch.ts'
import { invalid } from '../../runtime/errors.ts'
import { isHandle } from '../../runtime/handle.ts'
import { hooks } from '../../runtime/hooks.ts'
import type { Op, OpCall } from '../../runtime/op.ts'
import { currentDevice, deviceNamed, onDevice } from '../../runtime/placement.ts'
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
    if (tensor.home.name === device.name) return unpack(device, tensor, reason)[index]
    const component = device.components[index]
    return tensor.home === component ? tensor : copyTo(component, tensor, reason)
  })
  return onDevice(device, () => apply(ParallelPack, placed), reason)
}

export function unpack(device: Spanning, tensor: Tensor, reason: Reason = Reason.Request): Tensor[] {
  const { components } = device
  const parts = onDevice(device, () => dispatch(ParallelUnpack, [tensor], { N: components.length }), reason)
  // A trace takes an op's results to lie where it ran.
  if (hooks.tracer !== undefined) parts.forEach((part, index) => Object.assign(part, { home: components[index] }))
  return parts
}

/** A call in a trace has only the name of its device. */
function deviceOf({ device }: OpCall): Spanning {
  return (device.spread === undefined ? deviceNamed(device.name) : device) as Spanning
}

export const ParallelPack: Op = prepareOp({
  name: 'ParallelPack',
  inputs: { components: { type: 'T', count: 'N' } },
  outputs: { output: 'T' },
  shape: () => [],
  hasShapeRule: false,
  kernel: {
    compute: (components) => [
      parallelTensor(
        components.map((component) => viewOf(component)),
        currentDevice(),
      ),
    ],
  },
  vjp: ([g], call) => unpack(deviceOf(call), g, Reason.Gradient),
  jvp: (tangents, call) => [
    pack(
      deviceOf(call),
      tangents.map((tangent, index) => tangent ?? zerosBeside(call.inputs[index])),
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
  shape: ([x], { N }) => Array.from({ length: N }, () => x.dims),
  kernel: {
    compute([x]) {
      const [wanted, found] = [currentDevice(), x.home].map(({ name }) => shortDeviceName(name))
      if (wanted !== found) throw invalid(`it takes a tensor on ${wanted}, but this one is on ${found}.`)
      return (x.home as Spanning).components.map((device, index) => viewOf(componentOf(x, index, device)))
    },
  },
  vjp: (cotangents, call) => [pack(deviceOf(call), cotangents, Reason.Gradient)],
  jvp: ([tangent], call) => unpack(deviceOf(call), tangent!, Reason.Gradient),
  formula: linearFormula(tex`\operatorname{component}(#0)`, tex`\langle #g, \dots \rangle`),
})
