import { inspect } from 'node:util'
import { shortNameOf } from '../../../shared/dtype.ts'
import { MAX_STAGE_NODES, type StageNode, type StagesDisplay } from '../../../shared/notebook/stages-display.ts'
import type { Graph } from '../../graph/graph.ts'
import type { GraphNode } from '../../graph/node.ts'
import type { GraphStage } from '../../graph/passes/pipeline.ts'
import { Const, Placeholder } from '../../graph/primitives.ts'
import { formatPartialShape, type TensorType } from '../../graph/tensor-type.ts'
import { isHandle } from '../../runtime/handle.ts'
import { Tensor } from '../../runtime/tensor.ts'
import { previewOf } from './preview.ts'

const MAX_SHOWN_ELEMENTS = 4

function shortType({ dtype, shape }: TensorType): string {
  return shortNameOf(dtype) + formatPartialShape(shape)
}

function detailsOf({ operation, attrs, device, colocateWith, controlInputs }: GraphNode): string[] {
  const isSaidElsewhere = operation === Const || operation === Placeholder
  const details = Object.entries(isSaidElsewhere ? {} : attrs)
    .filter(([, value]) => Array.isArray(value) || (typeof value !== 'object' && typeof value !== 'function'))
    .map(([name, value]) => `${name}: ${inspect(value, { breakLength: Infinity, maxArrayLength: 8 })}`)
  if (device !== '') details.push(`on ${device}`)
  if (colocateWith !== undefined) details.push(`beside ${colocateWith}`)
  if (controlInputs.length > 0) details.push(`after ${controlInputs.join(', ')}`)
  return details
}

function describeNode(node: GraphNode): StageNode {
  const { name, op, operation, sources, outputs, attrs } = node
  const { value } = attrs
  const isSmall = operation === Const && value instanceof Tensor && !isHandle(value.contents)
  const details = detailsOf(node)
  return {
    name,
    op,
    inputs: sources.map((source) => source.node.name),
    types: outputs.map(shortType),
    ...(isSmall && value.size <= MAX_SHOWN_ELEMENTS && { value: previewOf(value, MAX_SHOWN_ELEMENTS) }),
    ...(details.length > 0 && { details }),
  }
}

/** A pass that fails is easier to mend with the graph in view. */
function stagesOf(graph: Graph): { stages: GraphStage[]; failure?: string } {
  try {
    return { stages: graph.stages() }
  } catch (error) {
    if (!(error instanceof Error) || (error as { code?: unknown }).code === 'CANCELLED') throw error
    return { stages: [{ pass: null, graph }], failure: error.message }
  }
}

/** A graph before any pass and after each. None of it runs, apart from the constants that are folded. */
export function describeStages(shown: Graph): StagesDisplay {
  const nodes: StageNode[] = []
  const places = new Map<string, number>()
  const placeOf = (node: GraphNode): number => {
    const described = describeNode(node)
    const key = JSON.stringify(described)
    if (!places.has(key)) places.set(key, nodes.push(described) - 1)
    return places.get(key)!
  }
  const { stages, ...rest } = stagesOf(shown)
  const described = stages.map(({ pass, graph }, at) => ({
    pass,
    count: graph.list.length,
    ...(graph !== stages[at - 1]?.graph && { nodes: graph.list.slice(0, MAX_STAGE_NODES).map(placeOf) }),
    outputs: graph.outputs.slice(0, MAX_STAGE_NODES).map((output) => graph.endpoint(output).node.name),
  }))
  return { name: shown.name, nodes, stages: described, ...rest }
}
