import { settled } from '../../runtime/dispatch.ts'
import { describeValue, invalid } from '../../runtime/errors.ts'
import { hooks } from '../../runtime/hooks.ts'
import { leaf } from '../../runtime/leaves.ts'
import type { Operand } from '../../runtime/native/launch.ts'
import { assertTensor, type Tensor } from '../../runtime/tensor.ts'
import { quote } from './failures.ts'
import { isRecord } from './options.ts'

export function toTensor({ storage, dims, dtype }: Operand): Tensor {
  return leaf(storage, dims, dtype)
}

export function toTensors(arrays: ReadonlyMap<string, Operand>): Record<string, Tensor> {
  return Object.fromEntries([...arrays].map(([name, array]) => [name, toTensor(array)]))
}

/** A tensor's elements for a writer, which must encode them before its first `await`: training may go on after it. */
export function readOut(tensor: unknown, role: string): Operand {
  assertTensor(tensor, role)
  hooks.recorder?.readOut(settled(tensor))
  return tensor
}

export function readOutAll(tensors: unknown): Map<string, Operand> {
  if (!isRecord(tensors)) {
    throw invalid(`The tensors must be in an object, as in { x, y }, but got ${describeValue(tensors)}.`)
  }
  return new Map(
    Object.entries(tensors).map(([name, tensor]) => [name, readOut(tensor, `The value of ${quote(name)}`)]),
  )
}
