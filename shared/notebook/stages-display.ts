// How a `Graph` is shown under a cell. It is saved in notebooks, so a change that older files do not fit needs a new version.
import { z } from 'zod'

export const STAGES_MIME = 'application/vnd.tapescope.stages.v1+json'
/** A stage lists this many nodes at most, so that a notebook stays small. */
export const MAX_STAGE_NODES = 3000
const MAX_TEXT_NODES = 40

const node = z.object({
  name: z.string(),
  op: z.string(),
  /** The names of the nodes that make its inputs. */
  inputs: z.array(z.string()),
  /** One for each output, as in `f32[?,3]`. */
  types: z.array(z.string()),
  /** The elements of a small constant. */
  value: z.string().optional(),
  /** Its attrs and constraints, as in `transpose_a: true`. */
  details: z.array(z.string()).optional(),
})

const stage = z.object({
  /** The pass that made it, or null for the graph before any. */
  pass: z.string().nullable(),
  count: z.int().nonnegative(),
  /** Its first nodes, in order, by their places in `nodes`. Absent if the pass changed nothing. */
  nodes: z.array(z.int().nonnegative()).max(MAX_STAGE_NODES).optional(),
  /** The names of the nodes that give its results. */
  outputs: z.array(z.string()),
})

export const stagesDisplaySchema = z
  .object({
    name: z.string(),
    /** A node that several stages have alike is here once. */
    nodes: z.array(node),
    stages: z.array(stage).min(1),
    /** Why there is only the first stage. */
    failure: z.string().optional(),
  })
  .refine(({ nodes, stages }) => stages.every((it) => it.nodes?.every((place) => place < nodes.length) ?? true))

export type StagesDisplay = z.infer<typeof stagesDisplaySchema>
export type StageNode = StagesDisplay['nodes'][number]

export function nodesOfStage({ nodes, stages }: StagesDisplay, at: number): StageNode[] {
  const latest = stages.slice(0, at + 1).findLast((it) => it.nodes !== undefined)
  return latest?.nodes!.map((place) => nodes[place]) ?? []
}

/** The nodes before any pass, a line each, and then what each pass leaves. */
export function stagesText(display: StagesDisplay): string {
  const [{ count }, ...passes] = display.stages
  const listed = nodesOfStage(display, 0).slice(0, MAX_TEXT_NODES)
  const lines = listed.map(({ name, op, inputs, types, value = inputs.join(', ') }) =>
    `  ${name} = ${op}${value && `(${value})`}  ${types.join(', ')}`.trimEnd(),
  )
  return [
    `Graph ${display.name}, with ${count} ${count === 1 ? 'node' : 'nodes'}`,
    ...lines,
    ...(count > listed.length ? [`  … and ${count - listed.length} more`] : []),
    ...passes.map((it) => `after ${it.pass}: ${it.nodes === undefined ? 'no change' : it.count}`),
    ...(display.failure === undefined ? [] : [display.failure]),
  ].join('\n')
}
