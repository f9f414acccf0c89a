// The output of `graph(t)`. It is saved in notebooks, so a change that older files do not fit needs a new version.
import { z } from 'zod'

export const GRAPH_MIME = 'application/vnd.tapescope.graph.v1+json'
export const MAX_GRAPH_NODES = 60

const node = z.object({
  name: z.string(),
  /** The raw name of the op that made it, or `Variable` or `Data`. */
  maker: z.string(),
  /** Each is an earlier node, or the text of a number in the code. One that is not drawn is `…`. */
  operands: z.array(z.union([z.int().nonnegative(), z.string()])),
  /** As in `f32[2,3]`. */
  type: z.string(),
  value: z.string(),
  gradient: z.string().optional(),
  isFinite: z.boolean(),
  /** The op that made it is no longer kept. */
  isLost: z.boolean(),
})

export const graphDisplaySchema = z.object({
  /** The last is the tensor that was asked for. */
  nodes: z
    .array(node)
    .min(1)
    .max(MAX_GRAPH_NODES)
    .refine((nodes) => nodes.every(({ operands }, at) => operands.every((it) => typeof it === 'string' || it < at))),
  /** How many earlier ops are not drawn. */
  omitted: z.int().nonnegative(),
})

export type GraphDisplay = z.infer<typeof graphDisplaySchema>
export type GraphNode = GraphDisplay['nodes'][number]

/** Sentences on what a drawing leaves out. */
export function graphNotes({ nodes, omitted }: GraphDisplay): string[] {
  const lost = nodes.filter(({ isLost }) => isLost).map(({ name }) => name)
  const notes = []
  if (omitted > 0)
    notes.push(`${omitted.toLocaleString('en-US')} earlier ${omitted === 1 ? 'op is' : 'ops are'} not drawn.`)
  if (lost.length > 0) notes.push(`The history of ${lost.join(', ')} is no longer kept. Run the cells again to see it.`)
  return notes
}

/** A line a node, as in `z = Mul(x, w)  f32[]  3  ∂ 0.04923`. */
export function graphText(graph: GraphDisplay): string {
  const { nodes } = graph
  const rows = nodes.map(({ name, maker, operands, type, value, gradient }) => {
    const list = operands.map((operand) => (typeof operand === 'string' ? operand : nodes[operand].name)).join(', ')
    return [`${name} = ${maker}${list && `(${list})`}`, type, value, gradient === undefined ? '' : `∂ ${gradient}`]
  })
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)))
  const lines = rows.map((row) =>
    row
      .map((text, column) => text.padEnd(widths[column]))
      .join('  ')
      .trimEnd(),
  )
  return [...lines, ...graphNotes(graph)].join('\n')
}
