import { formatNumber } from '../format.ts'
import { type Activity, isTimed } from './activity.ts'

/** Maps times onto [0, 1]. */
export interface TimeScale {
  /** Equal distances are equal times. */
  readonly isLinear: boolean
  readonly duration: number
  at(time: number): number
}

export function formatDuration(ms: number): string {
  if (ms === 0) return '0'
  if (ms < 1) return `${formatNumber(ms * 1000, 3)} µs`
  return ms < 1000 ? `${formatNumber(ms, 3)} ms` : `${formatNumber(ms / 1000, 3)} s`
}

export function linearScale({ duration }: Activity): TimeScale {
  return { isLinear: true, duration, at: (time) => (duration === 0 ? 0 : time / duration) }
}

/** How wide a stretch in which nothing runs is drawn, beside one in which something does. */
const IDLE_WIDTH = 0.12

/** Keeps the order and the overlaps, but gives every op room: between small ops, most time goes to JavaScript. */
export function evenScale({ lanes, duration }: Activity): TimeScale {
  const changes = new Map<number, number>([[0, 0]])
  for (const { bars } of lanes) {
    for (const { start, end } of bars) {
      changes.set(start, (changes.get(start) ?? 0) + 1)
      changes.set(end, (changes.get(end) ?? 0) - 1)
    }
  }
  const times = Float64Array.from(changes.keys()).sort()
  const places = new Float64Array(times.length)
  let running = 0
  for (let index = 1; index < times.length; index++) {
    running += changes.get(times[index - 1])!
    places[index] = places[index - 1] + (running > 0 ? 1 : IDLE_WIDTH)
  }
  const total = places.at(-1)!
  const at = (time: number): number => {
    if (total === 0) return 0
    const next = Math.min(
      times.length - 1,
      Math.max(
        1,
        firstAtLeast(times.length, (it) => times[it] >= time),
      ),
    )
    const share = (time - times[next - 1]) / (times[next] - times[next - 1])
    return (places[next - 1] + share * (places[next] - places[next - 1])) / total
  }
  return { isLinear: false, duration: isTimed(lanes) ? duration : 0, at }
}

/** The first index below `length` at which a rising condition holds, or `length`. */
export function firstAtLeast(length: number, holds: (index: number) => boolean): number {
  let [low, high] = [0, length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (holds(middle)) high = middle
    else low = middle + 1
  }
  return low
}
