import type { SourceText } from '../../shared/tape-file/sections.ts'

/** In UTF-16 code units. Past it the oldest texts go, first those that were edited since. */
const MAX_TOTAL_LENGTH = 16 * 2 ** 20
const MAX_TEXTS = 4000

/** The code that has run, so that a saved recording shows the text that made it even after an edit. */
export class SourceTexts {
  /** Oldest first. */
  private readonly all: SourceText[] = []
  private length: number = 0

  note(text: SourceText): void {
    const { all } = this
    const latest = all.findLastIndex(({ source }) => source === text.source)
    if (all[latest]?.text === text.text) return void (all[latest] = { ...text, since: all[latest].since })
    all.push(text)
    this.length += text.text.length
    while (all.length > MAX_TEXTS || this.length > MAX_TOTAL_LENGTH) {
      const newest = new Map(all.map((it) => [it.source, it]))
      const [oldest] = all.splice(
        Math.max(
          0,
          all.findIndex((it) => newest.get(it.source) !== it),
        ),
        1,
      )
      this.length -= oldest.text.length
    }
  }

  latestOf(source: string): SourceText | undefined {
    return this.all.findLast((it) => it.source === source)
  }

  labelOf(source: string): string | undefined {
    return this.latestOf(source)?.label
  }

  /** The texts that were the latest of their source during any of these runs, or are now. */
  during(runs: readonly number[]): SourceText[] {
    const used = new Set<SourceText>()
    for (const run of [...runs, Infinity]) {
      const latest = new Map(this.all.filter(({ since }) => since <= run).map((it) => [it.source, it]))
      for (const text of latest.values()) used.add(text)
    }
    return this.all.filter((it) => used.has(it))
  }
}
