import { NONE } from '../../../shared/recording/format.ts'
import { MAX_SUMMARIES } from '../../../shared/recording/messages.ts'
import type { Summary } from '../../../shared/recording/summary.ts'
import { ask, type TapeSource } from './source.ts'

/** The summaries of one recording's values. Reading one that is missing fetches it, with others read in that tick. */
export class SummaryCache {
  private readonly source: TapeSource
  private readonly recording: number
  private readonly onLoad: () => void
  /** A value maps to undefined from when it is asked for until the answer comes. */
  private readonly known: Map<number, Summary | undefined> = new Map()
  private wanted: number[] = []

  constructor(source: TapeSource, recording: number, onLoad: () => void) {
    this.source = source
    this.recording = recording
    this.onLoad = onLoad
  }

  get(value: number): Summary | undefined {
    if (value === NONE) return undefined
    if (!this.known.has(value)) {
      this.known.set(value, undefined)
      if (this.wanted.push(value) === 1) queueMicrotask(() => void this.fetchWanted())
    }
    return this.known.get(value)
  }

  /** Resolves when these values can be read at once. */
  async preload(values: Iterable<number>): Promise<void> {
    for (const value of values) this.get(value)
    await this.fetchWanted()
  }

  private async fetchWanted(): Promise<void> {
    const { source, recording, wanted } = this
    this.wanted = []
    for (let start = 0; start < wanted.length; start += MAX_SUMMARIES) {
      const values = wanted.slice(start, start + MAX_SUMMARIES)
      // The panel says when a recording is gone; its missing numbers just stay blank.
      const response = await ask(source, { type: 'summaries', recording, values }).catch(() => undefined)
      if (response === undefined) return
      response.summaries.forEach((summary, index) => this.known.set(values[index], summary))
      this.onLoad()
    }
  }
}
