// What is drawn of one scope of a graph: its own nodes, a card for each scope inside it, and what comes in from outside.
import type { StageNode } from '../../../shared/notebook/stages-display.ts'
import { formatCount } from '../../tape/format.ts'
import type { Card } from '../card-drawing.ts'

/** A scope with no more ops than this shows them all. */
const MAX_FLAT_OPS = 16
/** A line has room for this many numbers in place of constants, as in `Pow(·, 2)`. */
const MAX_WRITTEN_INPUTS = 4

export interface LevelCard extends Card {
  readonly kind: 'node' | 'scope' | 'outside'
  /** For a scope, its full name with a `/` at the end. */
  readonly name: string
  readonly nodes: StageNode[]
  inputs: number[]
}

function typeLine({ types }: StageNode): string {
  return types.length > 1 ? `${types.length} outputs` : (types[0] ?? '')
}

/**
 * `scope` is empty or ends in `/`. The nodes come in an order in which they can run. A small constant is written into
 * the op that uses it, unless it is among the `changed`.
 */
export function levelOf(
  all: readonly StageNode[],
  scope: string,
  outputs: ReadonlySet<string>,
  changed: ReadonlySet<string>,
): LevelCard[] {
  const byName = new Map(all.map((node) => [node.name, node]))
  const isInside = ({ name }: StageNode): boolean => name.startsWith(scope)
  const used = new Set(all.flatMap(({ inputs }) => inputs))
  const isLeaf = ({ name, inputs }: StageNode): boolean => inputs.length === 0 && used.has(name) && !outputs.has(name)
  const isWritten = (node: StageNode): boolean => isLeaf(node) && node.value !== undefined && !changed.has(node.name)
  // One that neither takes nor gives a tensor, such as an optimizer's count of its steps, has no place in the picture.
  const ops = all.filter((node) => isInside(node) && !isLeaf(node) && node.inputs.length + node.types.length > 0)
  const innerScopeOf = ({ name }: StageNode): string | undefined => {
    const end = ops.length > MAX_FLAT_OPS ? name.indexOf('/', scope.length) : -1
    return end < 0 ? undefined : name.slice(0, end + 1)
  }
  // Only neighbours share a card. A scope that is left and entered again would otherwise make a cycle.
  const runs: StageNode[][] = []
  for (const node of ops) {
    const [inner, latest] = [innerScopeOf(node), runs.at(-1)]
    if (inner !== undefined && latest !== undefined && innerScopeOf(latest[0]) === inner) latest.push(node)
    else runs.push([node])
  }

  const cards: LevelCard[] = []
  const places = new Map<string, number>()
  const add = (card: LevelCard): void => {
    for (const { name } of card.nodes) places.set(name, cards.length)
    cards.push(card)
  }
  const addNode = (node: StageNode, kind: LevelCard['kind'], inputs: number[] = [], op: string = node.op): void => {
    const title = node.name.slice(node.name.lastIndexOf('/') + 1)
    const what = node.value ?? op
    const lines = [what === title ? '' : what, typeLine(node)]
    add({ kind, name: node.name, title, lines, nodes: [node], inputs })
  }
  const placeOf = (node: StageNode): number => {
    if (!places.has(node.name)) addNode(node, isInside(node) || isLeaf(node) ? 'node' : 'outside')
    return places.get(node.name)!
  }
  for (const run of runs) {
    const members = new Set(run)
    const sources = run.flatMap(({ inputs }) => inputs.map((input) => byName.get(input))).filter((it) => !!it)
    const drawn = sources.filter((source) => !members.has(source) && !isWritten(source))
    if (run.length === 1) {
      const written = sources.map((source) => (drawn.includes(source) ? '·' : source.value))
      const hasNumbers = drawn.length < sources.length && sources.length <= MAX_WRITTEN_INPUTS
      addNode(run[0], 'node', drawn.map(placeOf), hasNumbers ? `${run[0].op}(${written.join(', ')})` : undefined)
      continue
    }
    const name = innerScopeOf(run[0])!
    // A scope hides its weights and constants, which appear when it opens.
    const inputs = drawn.filter((it) => !isLeaf(it) || it.op === 'Placeholder' || places.has(it.name)).map(placeOf)
    const lines = [formatCount(run.length, 'op'), typeLine(run.at(-1)!)]
    add({ kind: 'scope', name, title: name.slice(scope.length, -1), lines, nodes: run, inputs })
  }
  return cards
}
