/** The nodes of a GraphDef that we cannot run, and libtensorflow can. */
import { isDType } from '../../../shared/dtype.ts'
import type { FoundNode } from '../../graph/assemble.ts'
import type { NodeDef } from '../../runtime/protos/graph-def.ts'
import { opProvider } from '../../runtime/registry.ts'
import { plainAttrs, typesOf } from './attrs.ts'

export interface ForeignNode {
  readonly add: FoundNode['add']
  /** The names of the attrs that say how many outputs it has. */
  readonly outputCounts: readonly string[]
}

const isNumeric = (type: string): boolean => isDType(type) || /^(q?u?int|complex)\d+$/.test(type)

/** Undefined if the library is not loaded or lacks the op. Text, which follows the op's name, is why it may not run. */
export function foreignNode(node: NodeDef): ForeignNode | string | undefined {
  const op = opProvider?.find(node.op)
  if (op === undefined) return undefined
  const foreign = op.definition.foreign!
  if (foreign.hazard !== undefined) return foreign.hazard
  const opaque = typesOf(node).find((type) => !isNumeric(type))
  if (opaque !== undefined) return `on ${opaque}`
  const { attrs: declared, outputs } = foreign.describe()
  const unknown = Object.keys(plainAttrs(node)).find((given) => !declared.some(({ name }) => name === given))
  if (unknown !== undefined) return `with the attr ${unknown}`
  return {
    add: (graph, wiring) => graph.addOp(op, { ...wiring, attrs: foreign.attrsFrom(node.attrs) }),
    outputCounts: outputs.flatMap(({ count }) => count ?? []),
  }
}
