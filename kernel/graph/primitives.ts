/** The nodes that bring values into a graph, and put them away. */
import { readVariable } from '../runtime/dispatch.ts'
import { invalid } from '../runtime/errors.ts'
import type { Tensor } from '../runtime/tensor.ts'
import type { Variable } from '../runtime/variable.ts'
import type { ComposedOp } from './node.ts'

export const Placeholder: ComposedOp = {
  name: 'Placeholder',
  isSource: true,
  run() {
    throw invalid('A placeholder has no value until one is fed.')
  },
}

export const Const: ComposedOp = {
  name: 'Const',
  isSource: true,
  run: (_, { value }) => [value as Tensor],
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
