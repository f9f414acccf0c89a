import { inspect, type InspectOptions } from 'node:util'
import { GRAPH_MIME, graphText } from '../../shared/notebook/graph-display.ts'
import type { RichOutput } from '../../shared/notebook/outputs.ts'
import { ancestryOf } from '../debugger/ancestry.ts'
import { differentiate } from '../debugger/differentiate.ts'
import type { FlightRecorder } from '../debugger/index.ts'
import { provenanceOf } from '../debugger/provenance.ts'
import { Graph } from '../graph/graph.ts'
import { settled } from '../runtime/dispatch.ts'
import { assertTensor, type Tensor, typeOf } from '../runtime/tensor.ts'
import { describeGraph } from './display/graph.ts'
import { describe } from './display/values.ts'

/** The cell globals that work on the recorded history, with no tape. */
export interface HistoryGlobals {
  /** Draws what a tensor was computed from, across cells, or a `Graph` with its passes. */
  readonly graph: (tensor: Tensor | Graph) => void
  /** The gradient of a tensor, or of the sum of its elements, by each leaf of its history. */
  readonly backward: (tensor: Tensor) => Map<Tensor, Tensor>
}

/** A Map would show each leaf's value, and it is the name that tells them apart. */
function inspectByName(this: Map<Tensor, Tensor>, _depth: number, options: InspectOptions): string {
  const byName = new Map<object, Tensor>()
  for (const [leaf, gradient] of this) {
    byName.set({ [inspect.custom]: () => provenanceOf(leaf)?.name ?? typeOf(leaf) }, gradient)
  }
  return inspect(byName, options)
}

export function historyGlobals(recorder: FlightRecorder, show: (output: RichOutput) => unknown): HistoryGlobals {
  return {
    graph(tensor) {
      if (tensor instanceof Graph) {
        show({ output_type: 'display_data', metadata: {}, ...describe(tensor, 'display') })
        return
      }
      assertTensor(tensor, 'The argument of graph')
      const graph = describeGraph(tensor, ancestryOf(recorder.segments(), tensor))
      const data = { [GRAPH_MIME]: graph, 'text/plain': graphText(graph) }
      show({ output_type: 'display_data', metadata: {}, data, transient: { tensorId: tensor.id } })
    },
    backward(tensor) {
      assertTensor(tensor, 'The argument of backward')
      const gradients = differentiate(recorder.segments(), settled(tensor))
      return Object.defineProperty(gradients, inspect.custom, { value: inspectByName })
    },
  }
}
