import { type KeyboardEvent, type PointerEvent, type ReactElement, useEffect, useMemo, useRef, useState } from 'react'
import { NONE } from '../../../shared/recording/format.ts'
import type { History } from '../../../shared/recording/history.ts'
import { Outcome, reasonWord } from '../../../shared/recording/placement.ts'
import { useColorScheme } from '../../outputs/color-scheme.ts'
import { formatMemory } from '../format.ts'
import { select, type Shown, useTape } from '../state/store.ts'
import type { Activity, Bar } from './activity.ts'
import { chooseComponent } from './Components.tsx'
import { AXIS_HEIGHT, clamped, LANE_HEIGHT, LaneGeometry, type Viewport, WHOLE, zoomed } from './lane-geometry.ts'
import { paintLanes } from './paint-lanes.ts'
import { firstAtLeast, formatDuration, type TimeScale } from './time-scale.ts'

const DRAG_THRESHOLD = 4
const KEY_ZOOMS: Readonly<Record<string, number>> = { '+': 2, '=': 2, '-': 1 / 2, '0': 0 }
const OUTCOMES: Readonly<Record<number, string>> = {
  [Outcome.queued]: 'still queued',
  [Outcome.failed]: 'failed',
  [Outcome.discarded]: 'discarded',
}

function describeBar(history: History, { transfers }: Activity, bar: Bar): string {
  const { op, lane, called, start, end, outcome } = bar
  const site = history.siteOf(history.outputsOf(op)[0])
  const reason = reasonWord(history.recording, op)
  return [
    `${history.typeOfOp(op).name} on ${lane.name}${reason && ` (${reason})`}`,
    site && `line ${site.line}`,
    ...transfers.filter((it) => it.bar === bar).map(({ bytes, from }) => `${formatMemory(bytes)} from ${from.name}`),
    OUTCOMES[outcome] ?? (end > start && `ran ${formatDuration(end - start)}`),
    outcome === Outcome.done && start > called && `waited ${formatDuration(start - called)}`,
  ]
    .filter(Boolean)
    .join(' · ')
}

/** The bar that an arrow key leads to. */
function neighbourOf({ lanes }: Activity, bar: Bar | undefined, key: string): Bar | undefined {
  const used = lanes.filter(({ bars }) => bars.length > 0)
  if (bar === undefined) return used[0]?.bars[0]
  const { bars } = bar.lane
  if (key === 'ArrowLeft' || key === 'ArrowRight') return bars[bars.indexOf(bar) + (key === 'ArrowLeft' ? -1 : 1)]
  const others = used[used.indexOf(bar.lane) + (key === 'ArrowUp' ? -1 : 1)]?.bars ?? []
  const later = firstAtLeast(others.length, (index) => others[index].end >= bar.start)
  return others.find(({ op }) => op === bar.op) ?? others[later] ?? others.at(-1)
}

function useWidth(element: HTMLElement | null): number {
  const [width, setWidth] = useState(0)
  useEffect(() => {
    if (element === null) return
    const observer = new ResizeObserver(() => setWidth(element.clientWidth))
    observer.observe(element)
    return () => observer.disconnect()
  }, [element])
  return width
}

/** A lane for each device, with its ops over time and the copies between them. */
export function Lanes(props: { shown: Shown; activity: Activity; scale: TimeScale }): ReactElement {
  const { shown, activity, scale } = props
  const { history } = shown
  const selectedOp = useTape(({ selected }) => (selected === NONE ? NONE : history.recording.values.producer[selected]))
  const [canvas, setCanvas] = useState<HTMLCanvasElement | null>(null)
  const [viewport, setViewport] = useState<Viewport>(WHOLE)
  const [hovered, setHovered] = useState<Bar>()
  const component = useTape((state) => state.component)
  const drag = useRef<{ x: number; from: number; hasMoved: boolean }>(undefined)
  const width = useWidth(canvas)
  const scheme = useColorScheme()
  const geometry = useMemo(() => new LaneGeometry(activity, scale, viewport, width), [activity, scale, viewport, width])
  const isCurrent = (bar: Bar | undefined): bar is Bar => bar !== undefined && activity.lanes.includes(bar.lane)
  // An op on a parallel device has a bar in each lane.
  const selectedBars = activity.lanes.flatMap(({ bars }) => bars.filter(({ op }) => op === selectedOp))
  const current = selectedBars.find((bar) => bar.component === component) ?? selectedBars.at(0)

  useEffect(() => {
    if (canvas !== null && width > 0 && scheme !== '') paintLanes(canvas, geometry, history.recording, selectedOp)
  }, [canvas, width, geometry, history, selectedOp, scheme])
  useEffect(() => {
    // React's own wheel listener is passive, and so cannot keep the panel from scrolling.
    const onWheel = (event: WheelEvent): void => {
      const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY)
      if (!isSideways && event.deltaY > 0 && viewport.span === 1 && !event.ctrlKey) return
      event.preventDefault()
      setViewport((view) =>
        isSideways
          ? clamped(view.from + (event.deltaX / width) * view.span, view.span)
          : zoomed(view, Math.exp(-event.deltaY / 300), event.offsetX / width),
      )
    }
    canvas?.addEventListener('wheel', onWheel, { passive: false })
    return () => canvas?.removeEventListener('wheel', onWheel)
  }, [canvas, width, viewport.span])

  const pick = (bar: Bar | undefined): void => {
    select(bar === undefined ? NONE : history.outputsOf(bar.op)[0])
    if (bar?.component !== undefined) chooseComponent(shown, bar.component)
  }
  const barUnder = ({ nativeEvent }: PointerEvent): Bar | undefined =>
    geometry.barAt(nativeEvent.offsetX, nativeEvent.offsetY)
  const onPointerMove = (event: PointerEvent): void => {
    const held = drag.current
    if (held === undefined) return setHovered(barUnder(event))
    held.hasMoved ||= Math.abs(event.clientX - held.x) > DRAG_THRESHOLD
    const moved = ((event.clientX - held.x) / geometry.innerWidth) * viewport.span
    if (held.hasMoved) setViewport(clamped(held.from - moved, viewport.span))
  }
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.ctrlKey || event.metaKey || event.altKey) return
    const centredOn = (bar: Bar, span: number): Viewport => clamped(scale.at(bar.start) - span / 2, span)
    if (event.key in KEY_ZOOMS) {
      const next = zoomed(viewport, KEY_ZOOMS[event.key], 0.5)
      setViewport(current === undefined ? next : centredOn(current, next.span))
    } else if (event.key.startsWith('Arrow')) {
      const next = neighbourOf(activity, current, event.key)
      setHovered(undefined)
      if (next !== undefined) pick(next)
      const x = next === undefined ? 0 : geometry.xOf(next.start)
      if (next !== undefined && (x < 0 || x > width)) setViewport(centredOn(next, viewport.span))
    } else return
    event.preventDefault()
    event.stopPropagation()
  }

  const described = isCurrent(hovered) ? hovered : current
  return (
    <>
      <div className="devices-lanes">
        <ul aria-label="Lanes" style={{ paddingTop: AXIS_HEIGHT }}>
          {activity.lanes.map(({ device, name }) => (
            <li key={device} title={device} style={{ height: LANE_HEIGHT }}>
              {name.includes('/') && <small>{name.slice(0, name.lastIndexOf('/'))}</small>}
              {name.slice(name.lastIndexOf('/') + 1)}
            </li>
          ))}
        </ul>
        <canvas
          ref={setCanvas}
          role="application"
          aria-label="Ops over time. Arrows move between them, and plus and minus zoom."
          tabIndex={0}
          style={{ height: AXIS_HEIGHT + activity.lanes.length * LANE_HEIGHT, cursor: hovered && 'pointer' }}
          onKeyDown={onKeyDown}
          onPointerDown={(event) => {
            event.currentTarget.setPointerCapture(event.pointerId)
            drag.current = { x: event.clientX, from: viewport.from, hasMoved: false }
          }}
          onPointerMove={onPointerMove}
          onPointerUp={(event) => {
            if (drag.current?.hasMoved === false) pick(barUnder(event))
            drag.current = undefined
          }}
          onPointerCancel={() => (drag.current = undefined)}
          onPointerLeave={() => setHovered(undefined)}
        />
      </div>
      <p className="devices-caption">
        <output aria-label="Op" className={described ? undefined : 'is-muted'}>
          {described
            ? describeBar(history, activity, described)
            : 'Point at an op. Scroll up to zoom, and drag to pan.'}
        </output>
        {viewport.span < 1 && <button onClick={() => setViewport(WHOLE)}>Show all</button>}
      </p>
    </>
  )
}
