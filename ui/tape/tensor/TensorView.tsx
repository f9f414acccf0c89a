import { type KeyboardEvent, type ReactElement, useState } from 'react'
import { DTYPES } from '../../../shared/dtype.ts'
import { NONE } from '../../../shared/recording/format.ts'
import { MAX_WINDOW_SIDE } from '../../../shared/recording/messages.ts'
import { formatShape, type Shape, sizeOf, stridesOf } from '../../../shared/shape.ts'
import { useWindow } from '../inspector/use-elements.ts'
import { ValueLink } from '../inspector/ValueLink.tsx'
import { pickElement, usePickedElement } from '../state/picked.ts'
import { type Shown, useTape } from '../state/store.ts'
import { formatExactly } from './exact.ts'
import { Histogram } from './Histogram.tsx'
import { type Framing, PlaneView } from './PlaneView.tsx'
import { type Settings, SliceControls } from './SliceControls.tsx'
import {
  cellAlong,
  colourAxis,
  formatSlice,
  indexOf,
  maxZoom,
  placeOf,
  readingsOf,
  sliceOf,
  usualAxes,
} from './slicing.ts'
import './tensor.css'

/** A heatmap's cells stay a pixel or two wide, so that each can be pointed at. */
const MAX_HEATMAP_SIDE = 128
const MAX_SUGGESTIONS = 12

const MOVES: Readonly<Record<string, readonly ['rows' | 'columns', number]>> = {
  ArrowUp: ['rows', -1],
  ArrowDown: ['rows', 1],
  ArrowLeft: ['columns', -1],
  ArrowRight: ['columns', 1],
}

/** The selected value, or one of its derivatives. `value` is NONE while a gradient has not arrived. */
interface Side {
  readonly role: 'Value' | 'Gradient' | 'Tangent'
  readonly name: string
  readonly value: number
}

function sidesOf({ history }: Shown, value: number, time: number): Side[] {
  const [name, gradient, tangent] = [history.nameOf(value), history.gradientOf(value, time), history.tangentOf(value)]
  const sides: Side[] = [{ role: 'Value', name, value }]
  if (gradient.status !== 'none' && gradient.status !== 'unconnected') {
    sides.push({
      role: 'Gradient',
      name: `∂${name}${gradient.status === 'partial' ? ' so far' : ''}`,
      value: gradient.value,
    })
  }
  if (tangent !== NONE) sides.push({ role: 'Tangent', name: `d${name}`, value: tangent })
  return sides
}

function Reading({ shown, value, index }: { shown: Shown; value: number; index: readonly number[] }): ReactElement {
  const window = useWindow(shown, value, index, 1, 1)
  const dtype = DTYPES[shown.history.recording.values.dtype[value]]
  const text = typeof window === 'object' ? formatExactly(window.elements[0], dtype) : ''
  return (
    <output className="tensor-reading" aria-live="off">
      <span className="is-muted">{index.length > 0 && formatShape(index)}</span>{' '}
      <span className={/NaN|Inf/.test(text) ? 'is-bad' : undefined}>{text}</span>
    </output>
  )
}

/** An unfolded picture runs along the two axes that the unfolding made. */
function settingsFor(readings: readonly Shape[], reading: number): Pick<Settings, 'reading' | 'axes' | 'zoom'> {
  const rows = readings[0].findIndex((size, axis) => size !== readings[reading][axis])
  return { reading, zoom: 0, axes: reading === 0 ? usualAxes(readings[0]) : { rows, columns: rows + 1 } }
}

function Inspected({ shown, value }: { shown: Shown; value: number }): ReactElement {
  const time = useTape((state) => state.time)
  const ownShape = shown.history.shapeOf(value)
  const readings = readingsOf(ownShape)
  const [settings, setSettings] = useState<Settings>({ ...settingsFor(readings, 0), mode: 'Heatmap', isFitted: false })
  const [hovered, setHovered] = useState<number>()
  const { axes, mode, isFitted, zoom } = settings
  const isImage = mode !== 'Heatmap'
  const shape = readings[settings.reading]
  const picked = placeOf(usePickedElement(ownShape), ownShape)
  const index = indexOf(picked, shape)
  const pick = (place: number): void => pickElement(indexOf(place, ownShape))

  // The view stays put while the picked element is in it.
  const [anchor, setAnchor] = useState(picked)
  const colours = mode === 'Image' ? colourAxis(shape, axes) : NONE
  const around = indexOf(anchor, shape)
  const centre = index.map((it, axis) =>
    axis === colours ? 0 : axis === axes.rows || axis === axes.columns ? around[axis] : it,
  )
  const slice = sliceOf(shape, axes, centre, zoom, isImage || axes.rows === NONE ? MAX_WINDOW_SIDE : MAX_HEATMAP_SIDE)
  if (cellAlong(slice.rows, index) === NONE || cellAlong(slice.columns, index) === NONE) setAnchor(picked)

  const change = (changed: Partial<Settings>): void => {
    if (changed.zoom !== undefined && (changed.zoom < 0 || changed.zoom > maxZoom(shape, axes))) return
    setSettings({
      ...settings,
      ...changed,
      ...(changed.reading === undefined ? {} : settingsFor(readings, changed.reading)),
    })
    setAnchor(picked)
    setHovered(undefined)
  }
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.ctrlKey || event.metaKey || event.altKey) return
    if (event.key in MOVES) {
      const [side, direction] = MOVES[event.key]
      const { axis, step } = slice[side]
      const next = Math.max(0, Math.min(shape[axis] - 1, index[axis] + direction * step))
      if (axis !== NONE) pick(placeOf(index.with(axis, next), shape))
      setHovered(undefined)
    } else if (['+', '=', '-'].includes(event.key)) change({ zoom: zoom + (event.key === '-' ? -1 : 1) })
    else return
    event.preventDefault()
  }
  // The pointer finds an element of the red plane, and the picked channel is the one to read.
  const inChannel = (place: number): number =>
    colours === NONE ? place : place + index[colours] * stridesOf(shape)[colours]
  const framing: Framing = {
    slice,
    channels: colours === NONE ? [0] : [0, 1, 2].map((channel) => channel * stridesOf(shape)[colours]),
    isImage,
    isFitted,
    cursor: index,
    onHover: (place) => setHovered(place === undefined ? undefined : inChannel(place)),
    onPick: (place) => pick(inChannel(place)),
    onZoomIn: () => change({ zoom: zoom + 1 }),
  }
  const isSampled = slice.rows.step > 1 || slice.columns.step > 1
  return (
    <div className="tensor-view">
      <SliceControls
        readings={readings}
        settings={settings}
        colours={colours}
        index={index}
        onChange={change}
        onMove={(to) => pick(placeOf(to, shape))}
      />
      <div
        className="tensor-sides"
        role="application"
        aria-label="Elements. Arrows pick one, and plus and minus zoom."
        tabIndex={0}
        onKeyDown={onKeyDown}
      >
        {sidesOf(shown, value, time).map(({ role, name, value: it }) => {
          const title = (
            <span className="tensor-title" title={isSampled ? 'A sample. No NaN or Inf is left out of it.' : undefined}>
              <b>{name}</b>
              {shape.length > 0 && formatSlice(shape, slice, index, colours)}
            </span>
          )
          return (
            <figure key={role} aria-label={role} data-role={role}>
              {it === NONE ? (
                <>
                  <figcaption>{title}</figcaption>
                  <p>The gradient has not arrived yet.</p>
                </>
              ) : (
                <>
                  <PlaneView shown={shown} value={it} title={title} framing={framing} />
                  <Reading shown={shown} value={it} index={indexOf(hovered ?? picked, ownShape)} />
                  {sizeOf(shape) > 1 && <Histogram shown={shown} value={it} />}
                </>
              )}
            </figure>
          )
        })}
      </div>
    </div>
  )
}

function Unselected({ shown: { history } }: { shown: Shown }): ReactElement {
  const candidates = history.pass?.sources ?? Array.from(history.graph.values.slice(-MAX_SUGGESTIONS))
  return (
    <div className="tape-empty">
      <h2>No tensor is selected</h2>
      <p>Select one in the graph, in the table or on the timeline to see its elements beside its gradient.</p>
      <p className="tensor-suggestions">
        {candidates.slice(0, MAX_SUGGESTIONS).map((value, at) => (
          <ValueLink key={at} history={history} value={value} />
        ))}
      </p>
    </div>
  )
}

/** The selected tensor beside its gradient. Only the cells on display are fetched, whatever the tensor's size. */
export function TensorView({ shown }: { shown: Shown }): ReactElement {
  const selected = useTape((state) => state.selected)
  if (selected === NONE) return <Unselected shown={shown} />
  const { history } = shown
  const shape = history.shapeOf(selected)
  if (sizeOf(shape) === 0)
    return <p className="tape-empty">{`${history.nameOf(selected)}, ${history.typeOf(selected)}, has no elements.`}</p>
  return <Inspected key={shape.join()} shown={shown} value={selected} />
}
