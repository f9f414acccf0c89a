/** What a trace leaves behind: its nodes in program order, and what happened between them. */
import { isRecord } from '../../autodiff/structure.ts'
import type { Recorder } from '../../runtime/hooks.ts'
import type { OpCall } from '../../runtime/op.ts'
import { Tensor } from '../../runtime/tensor.ts'
import type { Graph } from '../graph.ts'
import type { Endpoint, GraphNode } from '../node.ts'
import type { Assumption } from './sizes.ts'

/** Something that the runtime told the recorder while tracing, to be told again at each call that is recorded. */
export interface RecorderEvent {
  readonly method: keyof Recorder
  readonly args: readonly unknown[]
  readonly bookmark: unknown
}

/** It comes before the nodes from `position` on. */
export type Note = { readonly position: number; readonly mentions: readonly Endpoint[] } & (
  | { readonly event: RecorderEvent; readonly assumption?: undefined }
  | { readonly event?: undefined; readonly assumption: Assumption }
)

export interface Script {
  readonly graph: Graph
  readonly nodes: readonly GraphNode[]
  readonly parameters: readonly Endpoint[]
  readonly results: readonly Endpoint[]
  readonly notes: readonly Note[]
  /** The nodes that stand for tensors made outside the trace, or from JS values within it. */
  readonly constants: ReadonlyMap<Tensor, Endpoint>
}

export function effectsIn(nodes: readonly GraphNode[]): GraphNode[] {
  return nodes.filter(({ effect }) => effect === 'writes')
}

export function isOpCall(value: unknown): value is OpCall {
  return isRecord(value) && 'op' in value && 'outputs' in value
}

/** The tensors among an event's arguments. */
export function tensorsIn(value: unknown): Tensor[] {
  if (value instanceof Tensor) return [value]
  if (isOpCall(value)) return [...value.inputs, ...value.outputs]
  return Array.isArray(value) || isRecord(value) ? Object.values(value).flatMap(tensorsIn) : []
}
