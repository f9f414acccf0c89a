import { TRACED_SCOPE } from '../../../../shared/recording/format.ts'
import { assignLayers } from '../layout/layering.ts'
import { foldGraph, type Openings } from './folded-graph.ts'
import { type Fold, idOf, type Outline, sizeOf } from './outline.ts'

/** About as much as a panel can show with every name legible. */
const MAX_LAYERS = 9
const MAX_NODES = 40
/** A picture in which one closed scope is this much of the work says nothing. */
const DOMINANT_SHARE = 2 / 3
/** Each trial visits the whole graph, so a large one gets fewer. */
const EFFORT = 1_000_000
const MAX_TRIALS = 40

/** Opens folds, the largest first and those that are alike together, for as long as the picture stays legible. */
export function firstOpenings(outline: Outline): Openings {
  const fits = (openings: Openings | 'all'): boolean => {
    const { values, edges, band } = foldGraph(outline, openings)
    if (values.length > MAX_NODES) return false
    return assignLayers({ nodeCount: values.length, ...edges, band }).every((layer) => layer < MAX_LAYERS)
  }
  const isSmall = outline.graph.values.length <= MAX_NODES && fits('all')
  const foldsIn = (parts: Outline['roots']): Fold[] => parts.filter((part) => typeof part !== 'number')
  let openings: Openings = new Map()
  let waiting = foldsIn(outline.roots)
  let trials = Math.min(MAX_TRIALS, Math.ceil(EFFORT / outline.graph.values.length))
  while (waiting.length > 0) {
    const largest = waiting.reduce((a, b) => (sizeOf(b) > sizeOf(a) ? b : a))
    const isScope = largest.kind === 'scope'
    const isDominant = isScope && sizeOf(largest) > DOMINANT_SHARE * outline.nodes.length
    const isAlike = (fold: Fold): boolean =>
      fold.key === largest.key || (isScope && fold.kind === 'scope' && 2 * sizeOf(fold) > sizeOf(largest))
    const alike = waiting.filter(isAlike)
    waiting = waiting.filter((fold) => !isAlike(fold))
    const opened = (how: 'framed' | 'bare'): Openings =>
      new Map([...openings, ...alike.map((fold) => [idOf(fold), how] as const)])
    const hasRoom = (): boolean => alike.length * outline.partsOf(largest).length <= MAX_NODES && trials-- > 0
    // A layer's name says more than its ops, unless there is room for both. A small graph always shows its ops.
    const wanted = opened(isScope ? 'framed' : 'bare')
    if (hasRoom() && fits(wanted)) openings = wanted
    // Only its frame tells a traced call from an eager one.
    else if (isSmall || isDominant)
      openings = isScope && largest.name.startsWith(TRACED_SCOPE) ? wanted : opened('bare')
    else break
    waiting.push(...alike.flatMap((fold) => foldsIn(outline.partsOf(fold))))
  }
  return openings
}
