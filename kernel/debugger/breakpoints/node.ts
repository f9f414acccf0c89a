import type { SelectedNode } from '../../../shared/breakpoints/messages.ts'
import { NONE, Origin } from '../../../shared/recording/format.ts'
import { componentsByValue } from '../../../shared/recording/placement.ts'
import { parallelTensor } from '../../devices/parallel/parallel-handle.ts'
import { deviceNamed } from '../../runtime/placement.ts'
import { inputOf, type OpCall } from '../../runtime/op.ts'
import { Tensor } from '../../runtime/tensor.ts'
import type { Provenance } from '../provenance.ts'
import type { Segment } from '../segment.ts'
import type { Step } from './conditions.ts'

/** What the console calls `$node`. */
export interface ConsoleNode {
  /** The raw op name, or for a leaf what kind of value it is. */
  readonly op: string
  /** Settings such as axes are left out. */
  readonly inputs: readonly Tensor[]
  readonly output: Tensor
  readonly outputs: readonly Tensor[]
  /** The target's gradient with respect to `output`, or null if none has arrived. */
  readonly gradient: Tensor | null
  /** What the backward step sent to each input. */
  readonly inputGradients: readonly (Tensor | null)[]
}

export function pausedNode(call: OpCall, step: Step | undefined): ConsoleNode {
  const positions = [...call.inputs.keys()].filter((position) => !inputOf(call, position).host)
  const sent = new Map(step?.contributions.map(({ input, value }) => [input, value]))
  return {
    op: call.op.name,
    inputs: positions.map((position) => call.inputs[position]),
    output: call.outputs[0],
    outputs: [...call.outputs],
    gradient: step?.cotangents[0] ?? null,
    inputGradients: positions.map((position) => sent.get(position) ?? null),
  }
}

/** A recorded value for the console, if its elements are kept. `id` is the original's. */
export function recordedTensor(segment: Segment, row: number, id: number): Tensor | undefined {
  const { values } = segment.index()
  const operand = values.operand(row)
  if (operand === undefined) return undefined
  const device = deviceNamed(values.strings.rows[values.table.get(row, 'device')])
  const rows = device.spread && componentsByValue({ components: values.buildComponents() }).get(row)
  const parts = rows?.map((part) => recordedTensor(segment, part, values.build().tensor[part]))
  if (parts?.includes(undefined)) return undefined
  const tensor = parts
    ? parallelTensor(parts as Tensor[], device)
    : new Tensor(operand.dims, operand.dtype, operand.storage, device)
  // With the original's id, whatever is computed from it can be traced back to the recording.
  tensor.id = id
  const name = values.nameOf(row)
  tensor.provenance = { origin: Origin.Unknown, site: NONE, scope: undefined, name } satisfies Provenance
  return tensor
}

/** Throws a sentence for the user if a value is not to be had. */
export function recordedNode(segment: Segment | undefined, node: SelectedNode): ConsoleNode {
  if (segment === undefined) throw new Error('The recording of $node is no longer kept. Run its cell again.')
  const { values } = segment.index()
  const ids = values.build().tensor
  const tensorAt = (row: number): Tensor => {
    if (row >= ids.length) throw new Error(`The recording of $node has no value number ${row}.`)
    const tensor = recordedTensor(segment, row, ids[row])
    if (tensor === undefined) throw new Error('The elements of $node were released to keep within the memory budget.')
    return tensor
  }
  const orNull = (row: number | null): Tensor | null => (row === null ? null : tensorAt(row))
  return {
    op: node.op,
    inputs: node.inputs.map(tensorAt),
    output: tensorAt(node.output),
    outputs: node.outputs.map(tensorAt),
    gradient: orNull(node.gradient),
    inputGradients: node.inputGradients.map(orNull),
  }
}
