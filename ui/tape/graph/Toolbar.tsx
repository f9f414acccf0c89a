import type { ReactElement, ReactNode } from 'react'
import { create, type StoreApi, type UseBoundStore } from 'zustand'
import { reasonOf } from '../state/source.ts'
import { useTape } from '../state/store.ts'
import { COLOUR_BY, type ColourBy } from './colouring.ts'
import { exportGraph, type PictureFormat } from './export.ts'
import { type Folding, MAX_UNFOLDED_NODES } from './folding/use-folding.ts'
import { readPalette, type Scene } from './scene.ts'

export const useColourBy: UseBoundStore<StoreApi<{ by: ColourBy }>> = create<{ by: ColourBy }>(() => ({
  by: 'nothing',
}))

const FORMATS: readonly PictureFormat[] = ['svg', 'png']

export function Toolbar({
  scene,
  folding,
  children,
}: {
  scene: Scene
  folding: Folding
  children: ReactNode
}): ReactElement {
  const { by } = useColourBy()
  const canUnfold = folding.graph.folds.size > 0 && scene.history.graph.values.length <= MAX_UNFOLDED_NODES
  const save = (format: PictureFormat, element: Element): void => {
    exportGraph(scene, readPalette(element), format).catch((error) => useTape.setState({ error: reasonOf(error) }))
  }
  return (
    <div className="graph-toolbar">
      {children}
      {canUnfold && (
        <button className="button" title="Show every op" onClick={folding.unfoldAll}>
          Unfold all
        </button>
      )}
      {folding.isChanged && (
        <button className="button" title="Fold the graph as it was at first" onClick={folding.reset}>
          Refold
        </button>
      )}
      <select
        className="select"
        aria-label="Colour by"
        value={by}
        onChange={({ target }) => useColourBy.setState({ by: target.value as ColourBy })}
      >
        {COLOUR_BY.map((option) => (
          <option key={option} value={option}>
            Colour: {option === 'nothing' ? 'off' : option}
          </option>
        ))}
      </select>
      {FORMATS.map((format) => (
        <button
          key={format}
          className="button"
          aria-label={`Export as ${format.toUpperCase()}`}
          title={`Export the graph as ${format.toUpperCase()}`}
          onClick={({ currentTarget }) => save(format, currentTarget)}
        >
          {format.toUpperCase()}
        </button>
      ))}
    </div>
  )
}
