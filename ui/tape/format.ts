import type { GradientState } from '../../shared/recording/history.ts'
import { finiteCount, rmsOf, type Summary } from '../../shared/recording/summary.ts'

export { formatCount } from '../../shared/format-count.ts'

/** A number with at most `digits` significant digits. Integers that fit are exact, and -0 keeps its sign. */
export function formatNumber(value: number | bigint, digits: number = 4): string {
  if (typeof value === 'bigint') return String(value)
  if (Number.isNaN(value)) return 'NaN'
  if (!Number.isFinite(value)) return value > 0 ? 'Inf' : '-Inf'
  if (value === 0) return Object.is(value, -0) ? '-0' : '0'
  const size = Math.abs(value)
  if (size >= 1e7 || size < 1e-3) return value.toExponential(digits - 1).replace(/\.?0*e\+?/, 'e')
  return String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)))
}

export function formatMemory(bytes: number): string {
  const power = Math.max(0, Math.min(3, Math.floor(Math.log2(bytes) / 10)))
  return `${formatNumber(bytes / 1024 ** power, 3)} ${['B', 'KB', 'MB', 'GB'][power]}`
}

function describeSpecial(summary: Summary, digits: number): string | undefined {
  if (summary.size === 0) return 'empty'
  if (summary.size === 1) return formatNumber(summary.first, digits)
  if (finiteCount(summary) === summary.size) return undefined
  const counts = [summary.nans > 0 && `NaN ×${summary.nans}`, summary.infinities > 0 && `Inf ×${summary.infinities}`]
  return counts.filter(Boolean).join(', ')
}

/** A value in a few characters: the number itself, or else the range of the elements. Empty until it has loaded. */
export function formatValue(summary: Summary | undefined, digits: number = 4): string {
  if (summary === undefined) return ''
  const special = describeSpecial(summary, digits)
  if (special !== undefined) return special
  if (summary.min === summary.max) return `all ${formatNumber(summary.min, digits)}`
  return `${formatNumber(summary.min, digits - 1)} … ${formatNumber(summary.max, digits - 1)}`
}

/** A gradient or tangent in a few characters: the number itself, or else its size. */
export function formatSize(summary: Summary | undefined, digits: number = 4): string {
  if (summary === undefined) return ''
  return describeSpecial(summary, digits) ?? `rms ${formatNumber(rmsOf(summary), digits - 1)}`
}

/** As in `4.99 so far`. Empty for a value that takes no part in the backward pass. */
export function formatGradient({ status }: GradientState, summary: Summary | undefined, digits: number = 4): string {
  if (status === 'none') return ''
  if (status === 'unconnected') return 'unconnected'
  if (status === 'pending') return 'not yet'
  const size = formatSize(summary, digits)
  return status === 'partial' && size !== '' ? `${size} so far` : size
}
