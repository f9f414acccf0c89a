import { useMemo } from 'react'
import { create } from 'zustand'
import { NONE } from '../../../../shared/recording/format.ts'
import type { ValueGraph } from '../../../../shared/recording/graph.ts'
import type { History } from '../../../../shared/recording/history.ts'
import { firstOpenings } from './first-openings.ts'
import { type FoldedGraph, foldGraph, type Openings } from './folded-graph.ts'
import { type Fold, idOf, Outline } from './outline.ts'

/** A larger graph opens only fold by fold. */
export const MAX_UNFOLDED_NODES = 250_000

export interface Folding {
  readonly graph: FoldedGraph
  /** The same for recordings of the same code, such as the steps of a training loop. */
  readonly signature: string
  readonly isUnfolded: boolean
  /** Whether the user has opened or closed anything. */
  readonly isChanged: boolean
  readonly isOpen: (fold: Fold) => boolean
  readonly open: (folds: readonly Fold[]) => void
  readonly close: (fold: Fold) => void
  /** Opens every fold around a value. */
  readonly reveal: (value: number) => void
  readonly unfoldAll: () => void
  readonly reset: () => void
}

/** What the user opened outlives a change of tab or of step. */
const useChoice = create<{ signature?: string; openings?: Openings | 'all' }>(() => ({}))
const outlines = new WeakMap<ValueGraph, { outline: Outline; first: Openings; signature: string }>()

function outlineOf({ recording, graph }: History): NonNullable<ReturnType<typeof outlines.get>> {
  if (!outlines.has(graph)) {
    const outline = new Outline(recording, graph)
    const signature = [graph.values.length, graph.edges.from.length, recording.sites[0]?.source].join()
    outlines.set(graph, { outline, first: firstOpenings(outline), signature })
  }
  return outlines.get(graph)!
}

export function useFolding(history: History): Folding {
  const { outline, first, signature } = outlineOf(history)
  const chosen = useChoice((choice) => (choice.signature === signature ? choice.openings : undefined))
  return useMemo(() => {
    const openings = chosen ?? first
    const choose = (next: Openings | 'all' | undefined): void => useChoice.setState({ signature, openings: next })
    const open = (folds: readonly Fold[], line: 'framed' | 'bare' = 'framed'): void => {
      if (openings === 'all') return
      const closed = folds.filter((fold) => !openings.has(idOf(fold)))
      const added = closed.map((fold) => [idOf(fold), fold.kind === 'line' ? line : 'framed'] as const)
      if (closed.length > 0) choose(new Map([...openings, ...added]))
    }
    return {
      graph: foldGraph(outline, openings),
      signature,
      isUnfolded: openings === 'all',
      isChanged: chosen !== undefined,
      isOpen: (fold) => openings === 'all' || openings.has(idOf(fold)),
      open,
      close: (fold) =>
        choose(new Map([...(openings === 'all' ? first : openings)].filter(([id]) => id !== idOf(fold)))),
      reveal(value) {
        const node = outline.graph.nodeOf[value] ?? NONE
        if (node !== NONE) open(outline.foldsAround(node), 'bare')
      },
      unfoldAll: () => choose('all'),
      reset: () => choose(undefined),
    }
  }, [outline, first, signature, chosen])
}
