import type { MimeBundle } from '../../../shared/notebook/outputs.ts'
import {
  PROGRESS_MIME,
  type ProgressBar,
  progressFigures,
  shareDone,
} from '../../../shared/notebook/progress-display.ts'
import { describeValue, invalid } from '../../runtime/errors.ts'
import type { LiveDisplay, OpenDisplay } from './live-display.ts'
import { checkOptions } from './options.ts'

export interface ProgressOptions {
  readonly label?: string
  /** How many items there are, for an iterable with no `length` or `size`. */
  readonly total?: number
}

export interface Progress {
  (count: number, options?: ProgressOptions): Iterable<number>
  <Item>(items: Iterable<Item>, options?: ProgressOptions): Iterable<Item>
  <Item>(items: AsyncIterable<Item>, options?: ProgressOptions): AsyncIterable<Item>
}

const SEND_INTERVAL_MS = 100
/** The rate is that of about this long, so that a slow start does not spoil the estimate for good. */
const RATE_WINDOW_MS = 10_000
const MAX_BARS = 8
const TEXT_WIDTH = 20

/** One loop's count and pace. */
export class Meter {
  state: ProgressBar['state'] = 'running'
  private readonly label: string
  private readonly total: number | null
  private readonly start: number
  private done: number = 0
  private time: number
  /** Earlier readings. The rate is measured from the older, which is one or two windows back. */
  private older: { time: number; done: number }
  private newer: { time: number; done: number }

  constructor(label: string, total: number | null, now: number) {
    this.label = label
    this.total = total
    this.start = this.time = now
    this.older = this.newer = { time: now, done: 0 }
  }

  count(now: number): void {
    this.done++
    this.time = now
    if (now - this.newer.time < RATE_WINDOW_MS) return
    this.older = this.newer
    this.newer = { time: now, done: this.done }
  }

  read(now: number): ProgressBar {
    const { label, done, total, state, older } = this
    const rate = (1000 * (done - older.done)) / (this.time - older.time)
    const seconds = Math.round(now - this.start) / 1000
    return { label, done, total, seconds, rate: Number.isFinite(rate) ? Number(rate.toPrecision(4)) : null, state }
  }
}

function barAsText(bar: ProgressBar): string {
  const share = shareDone(bar)
  const filled = Math.floor((share ?? 0) * TEXT_WIDTH)
  const track = share === undefined ? '' : '█'.repeat(filled) + '░'.repeat(TEXT_WIDTH - filled)
  return [bar.label, track, progressFigures(bar)].filter(Boolean).join(' ')
}

/** The bar of a loop, with those of the loops inside it for as long as they run. */
class BarGroup {
  private readonly meters: Set<Meter>
  private readonly outermost: Meter
  private readonly display: LiveDisplay
  private lastSent: number = performance.now()

  constructor(outermost: Meter, open: OpenDisplay) {
    this.outermost = outermost
    this.meters = new Set([outermost])
    this.display = open(() => this.render())
  }

  get isOpen(): boolean {
    return this.outermost.state === 'running'
  }

  add(meter: Meter): void {
    this.meters.add(meter)
    this.display.invalidate()
  }

  count(meter: Meter): void {
    const now = performance.now()
    meter.count(now)
    // In a terminal nothing else flushes while a loop runs.
    if (now - this.lastSent < SEND_INTERVAL_MS) this.display.invalidate()
    else this.display.send()
  }

  end(meter: Meter, state: 'done' | 'stopped'): void {
    meter.state = state
    if (meter !== this.outermost) this.meters.delete(meter)
    if (this.isOpen) this.display.invalidate()
    else this.display.send()
  }

  private render(): MimeBundle {
    this.lastSent = performance.now()
    const bars = [...this.meters].slice(0, MAX_BARS).map((meter) => meter.read(this.lastSent))
    return { [PROGRESS_MIME]: { bars }, 'text/plain': bars.map(barAsText).join('\n') }
  }
}

function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0
}

function* upTo(count: number): Generator<number> {
  for (let index = 0; index < count; index++) yield index
}

/** `currentRun` keeps the loops of different cells apart. */
export function progressWith(open: OpenDisplay, currentRun: () => number): Progress {
  let latest: { group: BarGroup; run: number } | undefined

  function begin(label: string, total: number | null): { group: BarGroup; meter: Meter } {
    const meter = new Meter(label, total, performance.now())
    if (latest?.group.isOpen && latest.run === currentRun()) latest.group.add(meter)
    else latest = { group: new BarGroup(meter, open), run: currentRun() }
    return { group: latest.group, meter }
  }

  function* metered(items: Iterable<unknown>, label: string, total: number | null): Generator {
    const { group, meter } = begin(label, total)
    let state: 'done' | 'stopped' = 'stopped'
    try {
      for (const item of items) {
        yield item
        group.count(meter)
      }
      state = 'done'
    } finally {
      group.end(meter, state)
    }
  }

  async function* meteredAsync(items: AsyncIterable<unknown>, label: string, total: number | null): AsyncGenerator {
    const { group, meter } = begin(label, total)
    let state: 'done' | 'stopped' = 'stopped'
    try {
      for await (const item of items) {
        yield item
        group.count(meter)
      }
      state = 'done'
    } finally {
      group.end(meter, state)
    }
  }

  return function progress(given: unknown, options: ProgressOptions = {}) {
    checkOptions('progress', options, ['label', 'total'])
    if (options.total !== undefined && !isCount(options.total)) {
      throw invalid(`progress: total must be a whole number of 0 or more, not ${describeValue(options.total)}.`)
    }
    const label = String(options.label ?? '')
    if (isCount(given)) return { [Symbol.iterator]: () => metered(upTo(given), label, given) }
    const items = Object(given) as Iterable<unknown> & AsyncIterable<unknown> & { length?: unknown; size?: unknown }
    const size = typeof given === 'string' ? Array.from(given).length : (items.length ?? items.size)
    const total = options.total ?? (isCount(size) ? size : null)
    if (items[Symbol.iterator] !== undefined) return { [Symbol.iterator]: () => metered(items, label, total) }
    if (items[Symbol.asyncIterator] !== undefined)
      return { [Symbol.asyncIterator]: () => meteredAsync(items, label, total) }
    throw invalid(`progress: it takes an iterable, or a whole number of 0 or more, not ${describeValue(given)}.`)
  } as Progress
}
