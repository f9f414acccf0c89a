import { type MouseEvent, type ReactElement, useLayoutEffect, useRef, useState } from 'react'
import { cellCount, type Plane } from '../../../shared/recording/elements.ts'
import { NONE } from '../../../shared/recording/format.ts'
import { finiteCount, type Summary } from '../../../shared/recording/summary.ts'
import { useColorScheme } from '../../outputs/color-scheme.ts'
import { formatNumber } from '../format.ts'
import { useAnswer } from '../inspector/use-elements.ts'
import type { Shown } from '../state/store.ts'
import { paintPlane, type Scale } from './paint-plane.ts'
import { cellAlong, type Slice } from './slicing.ts'

const MAX_CELL = { width: 72, height: 36 }
const MIN_CURSOR = 7

/** What the maps of a value and of its derivatives have in common. */
export interface Framing {
  readonly slice: Slice
  /** How far each colour's plane lies from the slice. One entry means no colours. */
  readonly channels: readonly number[]
  readonly isImage: boolean
  /** The colours span the elements in view, and not the whole tensor. */
  readonly isFitted: boolean
  /** The index of the element to outline. */
  readonly cursor: readonly number[]
  readonly onHover: (place: number | undefined) => void
  readonly onPick: (place: number) => void
  readonly onZoomIn: () => void
}

function usePlanes(shown: Shown, value: number, { slice, channels }: Framing): Plane[] | string | undefined {
  const [rows, columns] = [slice.rows, slice.columns].map(({ count, stride, step }) => ({ count, stride, step }))
  const [red, green, blue] = [0, 1, 2].map((channel) => {
    const offset = slice.offset + channels[channel]
    return channel < channels.length
      ? { type: 'plane' as const, recording: shown.info.id, value, offset, rows, columns }
      : undefined
  })
  const all = [useAnswer(shown, red), useAnswer(shown, green), useAnswer(shown, blue)].slice(0, channels.length)
  if (all.every((it) => typeof it === 'object')) return all.map(({ plane }) => plane)
  return all.find((it) => typeof it === 'string')
}

function scaleOf(summary: Summary, planes: readonly Plane[], { isImage, isFitted }: Framing): Scale {
  let [low, high] = isFitted || finiteCount(summary) === 0 ? [Infinity, -Infinity] : [summary.min, summary.max]
  for (const { elements } of isFitted ? planes : []) {
    for (const element of elements) {
      if (Number.isFinite(Number(element)))
        [low, high] = [Math.min(low, Number(element)), Math.max(high, Number(element))]
    }
  }
  if (low > high) return { low: 0, high: 0, isImage }
  const reach = Math.max(-low, high)
  return isImage ? { low, high, isImage } : { low: 0 - reach, high: reach, isImage }
}

function Legend({ scale, summary }: { scale: Scale; summary: Summary }): ReactElement {
  return (
    <span className="tensor-legend">
      {summary.nans > 0 && <span className="tensor-nan">NaN</span>}
      {summary.infinities > 0 && <span className="tensor-infinity">Inf</span>}
      {formatNumber(scale.low, 3)}
      <i data-image={scale.isImage} />
      {formatNumber(scale.high, 3)}
    </span>
  )
}

interface Props {
  readonly shown: Shown
  readonly value: number
  readonly title: ReactElement
  readonly framing: Framing
}

/** One tensor's slice as a heatmap or an image, as large as its box allows. */
export function PlaneView({ shown, value, title, framing }: Props): ReactElement {
  const { slice, isImage, cursor } = framing
  const [box, canvas] = [useRef<HTMLDivElement>(null), useRef<HTMLCanvasElement>(null)]
  const [room, setRoom] = useState({ width: 0, height: 0 })
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => setRoom(contentRect))
    observer.observe(box.current!)
    return () => observer.disconnect()
  }, [box])

  const loaded = usePlanes(shown, value, framing)
  const planes = typeof loaded === 'object' ? loaded : undefined
  const summary = shown.summaries.get(value)
  const scale = planes && summary && scaleOf(summary, planes, framing)
  const [rows, columns] = [cellCount(slice.rows), cellCount(slice.columns)]
  let width = Math.min(room.width / columns, MAX_CELL.width)
  let height = Math.min(room.height / rows, MAX_CELL.height)
  if (isImage) {
    const pixel = Math.min(width / slice.columns.step, height / slice.rows.step)
    ;[width, height] = [pixel * slice.columns.step, pixel * slice.rows.step]
  }

  // While the next slice loads, the last one stays, so that scrubbing does not flicker.
  const painted = useRef<unknown[]>([])
  const inputs = [
    planes?.[0],
    planes?.[1],
    planes?.[2],
    scale?.low,
    scale?.high,
    isImage,
    width,
    height,
    useColorScheme(),
  ]
  useLayoutEffect(() => {
    if (!planes || !scale || width === 0 || inputs.every((it, at) => it === painted.current[at])) return
    painted.current = inputs
    paintPlane(canvas.current!, planes, scale, width, height)
  })

  const placeUnder = ({ clientX, clientY, currentTarget }: MouseEvent): number | undefined => {
    const { left, top } = currentTarget.getBoundingClientRect()
    const cell = (distance: number, count: number): number => Math.max(0, Math.min(count - 1, Math.floor(distance)))
    return planes?.[0].places[cell((clientY - top) / height, rows) * columns + cell((clientX - left) / width, columns)]
  }
  const [row, column] = [cellAlong(slice.rows, cursor), cellAlong(slice.columns, cursor)]
  const outline = {
    left: (column + 0.5) * width,
    top: (row + 0.5) * height,
    width: Math.max(width, MIN_CURSOR),
    height: Math.max(height, MIN_CURSOR),
  }
  return (
    <>
      <figcaption>
        {title}
        {scale && <Legend scale={scale} summary={summary} />}
      </figcaption>
      <div ref={box} className="tensor-plane" aria-busy={loaded === undefined}>
        {typeof loaded === 'string' && <p>{loaded}</p>}
        <div hidden={typeof loaded === 'string'}>
          <canvas
            ref={canvas}
            style={{ width: columns * width, height: rows * height }}
            onMouseMove={(event) => framing.onHover(placeUnder(event))}
            onMouseLeave={() => framing.onHover(undefined)}
            onClick={(event) => {
              const place = placeUnder(event)
              if (place !== undefined) framing.onPick(place)
            }}
            onDoubleClick={framing.onZoomIn}
          />
          {row !== NONE && column !== NONE && <span className="tensor-cursor" style={outline} />}
        </div>
      </div>
    </>
  )
}
