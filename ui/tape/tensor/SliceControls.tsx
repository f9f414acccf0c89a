import { ZoomIn, ZoomOut } from 'lucide-react'
import type { ReactElement } from 'react'
import { NONE } from '../../../shared/recording/format.ts'
import { formatShape, type Shape } from '../../../shared/shape.ts'
import { type Axes, colourAxis, maxZoom } from './slicing.ts'

export type Mode = 'Heatmap' | 'Image' | 'Grey image'

/** The user's choices for tensors of one shape. */
export interface Settings {
  /** Which of the shape's readings is in use. */
  readonly reading: number
  readonly axes: Axes
  readonly mode: Mode
  readonly isFitted: boolean
  readonly zoom: number
}

interface Props {
  readonly readings: readonly Shape[]
  readonly settings: Settings
  /** The axis that an image takes its colours from, or NONE. */
  readonly colours: number
  readonly index: readonly number[]
  readonly onChange: (change: Partial<Settings>) => void
  readonly onMove: (index: readonly number[]) => void
}

export function SliceControls({ readings, settings, colours, index, onChange, onMove }: Props): ReactElement {
  const { reading, axes, mode, isFitted, zoom } = settings
  const shape = readings[reading]
  const chooseAxis = (side: keyof Axes, axis: number): void => {
    const isSwap = axis === axes.rows || axis === axes.columns
    if (axis === axes[side]) return
    onChange({ axes: isSwap ? { rows: axes.columns, columns: axes.rows } : { ...axes, [side]: axis }, zoom: 0 })
  }
  const sliced = [...shape.keys()].filter(
    (axis) => shape[axis] > 1 && ![axes.rows, axes.columns, colours].includes(axis),
  )
  return (
    <div className="tensor-controls">
      <select
        className="select"
        aria-label="Draw as"
        value={mode}
        onChange={(event) => onChange({ mode: event.target.value as Mode })}
      >
        <option>Heatmap</option>
        <option>Image</option>
        {(mode === 'Grey image' || colourAxis(shape, axes) !== NONE) && <option>Grey image</option>}
      </select>
      {readings.length > 1 && (
        <select
          className="select"
          aria-label="Read as shape"
          title="Read a flattened picture as a square"
          value={reading}
          onChange={(event) => onChange({ reading: Number(event.target.value) })}
        >
          {readings.map((it, at) => (
            <option key={at} value={at}>
              {at === 0 ? formatShape(it) : `as ${formatShape(it)}`}
            </option>
          ))}
        </select>
      )}
      {shape.length > 2 &&
        (['rows', 'columns'] as const).map((side) => (
          <select
            key={side}
            className="select"
            aria-label={`Axis of the ${side}`}
            title={`Axis of the ${side}`}
            value={axes[side]}
            onChange={(event) => chooseAxis(side, Number(event.target.value))}
          >
            {shape.map((_, axis) => (
              <option key={axis} value={axis}>
                {side === 'rows' ? '↓' : '→'} axis {axis}
              </option>
            ))}
          </select>
        ))}
      {sliced.map((axis) => (
        <label key={axis}>
          axis {axis}
          <input
            type="range"
            aria-label={`Slice of axis ${axis}`}
            max={shape[axis] - 1}
            value={index[axis]}
            onChange={(event) => onMove(index.with(axis, event.target.valueAsNumber))}
          />
          <code style={{ minWidth: `${String(shape[axis] - 1).length}ch` }}>{index[axis]}</code>
        </label>
      ))}
      <label className="tensor-fit" title="Spread the colours over the elements in view, and not over the whole tensor">
        <input type="checkbox" checked={isFitted} onChange={(event) => onChange({ isFitted: event.target.checked })} />
        Fit colours
      </label>
      {axes.columns !== NONE && maxZoom(shape, axes) > 0 && (
        <span>
          <button
            className="button"
            aria-label="Zoom out"
            title="Zoom out (-)"
            disabled={zoom === 0}
            onClick={() => onChange({ zoom: zoom - 1 })}
          >
            <ZoomOut size={14} />
          </button>
          <button
            className="button"
            aria-label="Zoom in"
            title="Zoom in on the picked element (+)"
            disabled={zoom >= maxZoom(shape, axes)}
            onClick={() => onChange({ zoom: zoom + 1 })}
          >
            <ZoomIn size={14} />
          </button>
        </span>
      )}
    </div>
  )
}
