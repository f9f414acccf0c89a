/** The nodes that bring values into a graph, and put them away. */
import { Reason } from '../../shared/recording/placement.ts'
import { copyTo, readVariable } from '../runtime/dispatch.ts'
import { invalid } from '../runtime/errors.ts'
import { leaf } from '../runtime/leaves.ts'
import type { LeafKind } from '../runtime/hooks.ts'
import { currentDevice } from '../runtime/placement.ts'
import type { Tensor } from '../runtime/tensor.ts'
import { changeHost, type HostChange, readState, type State, writeState } from '../runtime/tracing.ts'
import type { Variable } from '../runtime/variable.ts'
import type { ComposedOp } from './node.ts'

export const Placeholder: ComposedOp = {
  name: 'Placeholder',
  isSource: true,
  run() {
    throw invalid('A placeholder has no value until one is fed.')
  },
}

/** One with a `kind` was made from JS values in a traced function, and is made again on the device of each call. */
export const Const: ComposedOp = {
  name: 'Const',
  isSource: true,
  run(_, attrs) {
    const value = attrs.value as Tensor
    return [attrs.kind === undefined ? value : leaf(value.storage, value.dims, value.dtype, attrs.kind as LeafKind)]
  },
}

export const ReadVariable: ComposedOp = {
  name: 'Variable',
  effect: 'reads',
  isSource: true,
  run: (_, { variable }, frame) => [readVariable(frame.bound(variable as Variable))],
}

export const AssignVariable: ComposedOp = {
  name: 'AssignVariable',
  effect: 'writes',
  run([value], { variable }, frame) {
    frame.bound(variable as Variable).assign(value)
    return []
  },
}

/** Brings a gradient to the device of its source. Only a call can tell whether it is there already, as it mostly is. */
export const MoveGradient: ComposedOp = {
  name: 'MoveGradient',
  isPassThrough: true,
  run([gradient]) {
    const target = currentDevice()
    return [gradient.home === target || gradient.home.spread ? gradient : copyTo(target, gradient, Reason.Gradient)]
  },
}

export const ReadState: ComposedOp = {
  name: 'ReadState',
  effect: 'reads',
  isSource: true,
  run: (_, { state }) => readState(state as State),
}

export const WriteState: ComposedOp = {
  name: 'WriteState',
  effect: 'writes',
  run(values, { state }) {
    writeState(state as State, values)
    return []
  },
}

/** A change to a plain JS value of the library's, such as an optimizer's count of its updates. */
export const HostEffect: ComposedOp = {
  name: 'HostEffect',
  effect: 'writes',
  run(_, { name, change }) {
    changeHost(name as string, change as HostChange)
    return []
  },
}
