// The output of `progress`. It is saved in notebooks, so a change that older files do not fit needs a new version.
import { z } from 'zod'

export const PROGRESS_MIME = 'application/vnd.tapescope.progress.v1+json'

const bar = z.object({
  label: z.string(),
  done: z.number(),
  /** Null if it is not known. */
  total: z.number().nullable(),
  seconds: z.number(),
  /** Items a second, of late. Null until one is done. */
  rate: z.number().nullable(),
  /** A loop is `stopped` if it was left before its end. */
  state: z.enum(['running', 'done', 'stopped']),
})

/** A loop's bar, and then those of the loops inside it. */
export const progressDisplaySchema = z.object({ bars: z.array(bar) })

export type ProgressBar = z.infer<typeof bar>

export function formatDuration(seconds: number): string {
  if (seconds < 9.95) return `${seconds.toFixed(1)} s`
  const whole = Math.round(seconds)
  if (whole < 60) return `${whole} s`
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`
}

function formatRate(rate: number): string {
  return rate < 1 ? `${formatDuration(1 / rate)} each` : `${Number(rate.toPrecision(3)).toLocaleString('en-US')}/s`
}

/** From 0 to 1, if it is known. */
export function shareDone({ done, total, state }: ProgressBar): number | undefined {
  if (state === 'done') return 1
  return total === null ? undefined : Math.max(0, Math.min(done / total || 0, 1))
}

/** As in `40/100 · 12.5/s · 4.8 s left`. */
export function progressFigures({ done, total, seconds, rate, state }: ProgressBar): string {
  const parts = [(total === null ? [done] : [done, total]).map((count) => count.toLocaleString('en-US')).join('/')]
  if (state !== 'running') parts.push(`${state === 'done' ? 'done in' : 'stopped after'} ${formatDuration(seconds)}`)
  else if (rate) {
    const hasEnd = total !== null && done <= total
    parts.push(formatRate(rate), hasEnd ? `${formatDuration((total - done) / rate)} left` : formatDuration(seconds))
  }
  return parts.join(' · ')
}
