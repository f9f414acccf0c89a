import { type KeyboardEvent, type PointerEvent, type ReactElement, useEffect } from 'react'
import { NONE } from '../../../shared/recording/format.ts'
import type { History } from '../../../shared/recording/history.ts'
import { formatCount } from '../format.ts'
import { currentMoment, goToMoment, stepBy, togglePlay, useTape } from '../state/store.ts'
import './timeline.css'

/** With more moments than this, the track is a plain bar. */
const MAX_CHIPS = 60
const SLOWEST_MS = 900
const FASTEST_MS = 40
const WHOLE_PLAY_MS = 25_000

const PANEL_KEYS: Record<string, () => void> = {
  ',': () => stepBy(-1),
  '.': () => stepBy(1),
  '[': () => goToMoment(0),
  ']': () => goToMoment(Infinity),
  ' ': togglePlay,
}

const TRACK_KEYS: Record<string, () => void> = {
  ArrowLeft: () => stepBy(-1),
  ArrowRight: () => stepBy(1),
  PageDown: () => stepBy(-10),
  PageUp: () => stepBy(10),
  Home: () => goToMoment(0),
  End: () => goToMoment(Infinity),
}

function runKey(keys: Record<string, () => void>, event: KeyboardEvent): void {
  if (!(event.key in keys) || event.ctrlKey || event.metaKey) return
  event.preventDefault()
  keys[event.key]()
}

/** The timeline's keys work anywhere in the panel, except where they already have a meaning. */
export function onReplayKey(event: KeyboardEvent): void {
  const owners = event.key === ' ' ? 'input, select, button' : 'input, select'
  if (!(event.target as Element).closest(owners)) runKey(PANEL_KEYS, event)
}

function describeMoment({ momentOps, forwardCount }: History, moment: number): string {
  const backwardCount = momentOps.length - forwardCount
  const place = (index: number, count: number): string =>
    `${(index + 1).toLocaleString('en-US')} of ${count.toLocaleString('en-US')}`
  if (moment >= forwardCount) return `backward, step ${place(moment - forwardCount, backwardCount)}`
  if (moment !== NONE) return `forward, op ${place(moment, forwardCount)}`
  if (backwardCount === 0) return formatCount(forwardCount, 'op')
  return `${forwardCount.toLocaleString('en-US')} forward, ${backwardCount.toLocaleString('en-US')} backward`
}

function Chips({ history, moment, time }: { history: History; moment: number; time: number }): ReactElement[] {
  return Array.from(history.momentOps, (op, index) => {
    const isBackward = index >= history.forwardCount
    const { name } = history.typeOfOp(op)
    const classes = [isBackward && 'is-backward', index > time && 'is-ahead', index === moment && 'is-current']
    return (
      <div key={index} className={['timeline-chip', ...classes].filter(Boolean).join(' ')} title={name}>
        <span>
          {isBackward && <i>∂ </i>}
          {name}
        </span>
      </div>
    )
  })
}

function Bar({ history, moment }: { history: History; moment: number }): ReactElement {
  const count = history.momentOps.length
  return (
    <>
      <div className="timeline-chip" style={{ flex: history.forwardCount }}>
        <span>forward</span>
      </div>
      {count > history.forwardCount && (
        <div className="timeline-chip is-backward" style={{ flex: count - history.forwardCount }}>
          <span>backward</span>
        </div>
      )}
      {moment !== NONE && <div className="timeline-cursor" style={{ left: `${(100 * (moment + 0.5)) / count}%` }} />}
    </>
  )
}

function Control({ label, keyName, path }: { label: string; keyName: string; path: string }): ReactElement {
  return (
    <button className="button" aria-label={label} title={`${label}  ${keyName}`} onClick={PANEL_KEYS[keyName]}>
      <svg viewBox="0 0 12 12" width="12" height="12" fill="currentColor" aria-hidden>
        <path d={path} />
      </svg>
    </button>
  )
}

/** Replays a recording: the forward ops one by one, and then the steps of the backward pass. */
export function Timeline({ history }: { history: History }): ReactElement | null {
  const moment = useTape(currentMoment)
  const time = useTape((state) => state.time)
  const isPlaying = useTape((state) => state.isPlaying)
  const count = history.momentOps.length
  useEffect(() => {
    if (!isPlaying) return
    const delay = Math.max(FASTEST_MS, Math.min(SLOWEST_MS, WHOLE_PLAY_MS / count))
    const timer = setTimeout(() => goToMoment(time + 1, true), delay)
    return () => clearTimeout(timer)
  }, [isPlaying, time, count])
  if (count === 0) return null

  const scrub = (event: PointerEvent<HTMLElement>): void => {
    if (event.buttons !== 1) return
    event.currentTarget.setPointerCapture(event.pointerId)
    const { left, width } = event.currentTarget.getBoundingClientRect()
    goToMoment(Math.floor(((event.clientX - left) / width) * count))
  }
  const description = describeMoment(history, moment)
  return (
    <div className="timeline" role="group" aria-label="Timeline">
      <Control label="Go to start" keyName="[" path="M1 1h1.6v10H1zM11 1v10L3 6z" />
      <Control label="Step back" keyName="," path="M10 1v10L2 6z" />
      <button className="button primary" title="Space" onClick={togglePlay}>
        {isPlaying ? 'Pause' : 'Play'}
      </button>
      <Control label="Step" keyName="." path="M2 1v10l8-5z" />
      <Control label="Go to end" keyName="]" path="M11 1H9.4v10H11zM1 1v10l8-5z" />
      <div
        className={`timeline-track${count > 12 && count <= MAX_CHIPS ? ' is-dense' : ''}`}
        style={{ maxWidth: count * 96 }}
        role="slider"
        aria-label="Moment"
        aria-valuemin={1}
        aria-valuemax={count}
        aria-valuenow={moment === NONE ? count : moment + 1}
        aria-valuetext={description}
        tabIndex={0}
        onPointerDown={scrub}
        onPointerMove={scrub}
        onKeyDown={(event) => runKey(TRACK_KEYS, event)}
      >
        {count <= MAX_CHIPS ? <Chips {...{ history, moment, time }} /> : <Bar {...{ history, moment }} />}
      </div>
      <span className="timeline-position">{description}</span>
    </div>
  )
}
