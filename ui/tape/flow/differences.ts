import { align, type Counterparts, type Fork, haveSameStatistics } from '../../../shared/recording/comparison.ts'
import type { History } from '../../../shared/recording/history.ts'
import { MAX_SUMMARIES, type RecordingInfo } from '../../../shared/recording/messages.ts'
import { isAllFinite, rmsOf, type Summary } from '../../../shared/recording/summary.ts'
import { ask, type TapeSource } from '../state/source.ts'
import { openTape } from './layer-profiles.ts'

/** Digests are asked for this many pairs at a time, and no further than the first that differs. */
const DIGEST_BATCH = 64

export interface Difference extends Counterparts {
  readonly title: string
  readonly summaries: readonly [Summary, Summary]
}

export interface Comparison {
  readonly tapes: readonly [History, History]
  readonly compared: number
  /** The first value that differs, and then others worth a look. */
  readonly differences: readonly Difference[]
  readonly fork: Fork | undefined
}

async function summarize(source: TapeSource, recording: number, values: readonly number[]): Promise<Summary[]> {
  const summaries: Summary[] = []
  for (let start = 0; start < values.length; start += MAX_SUMMARIES) {
    const batch = values.slice(start, start + MAX_SUMMARIES)
    summaries.push(...(await ask(source, { type: 'summaries', recording, values: batch })).summaries)
  }
  return summaries
}

/** By how many powers of ten the RMS changed. */
function changeOf({ summaries: [a, b] }: Omit<Difference, 'title'>): number {
  const change = Math.abs(Math.log10(rmsOf(a) / rmsOf(b)))
  return Number.isFinite(change) ? change : 0
}

export async function compareTapes(source: TapeSource, a: RecordingInfo, b: RecordingInfo): Promise<Comparison> {
  const tapes = await Promise.all([openTape(source, a), openTape(source, b)])
  const { counterparts, fork } = align(...tapes)
  const [left, right] = await Promise.all(
    [a, b].map(({ id }, side) =>
      summarize(
        source,
        id,
        counterparts.map(({ values }) => values[side]),
      ),
    ),
  )
  const pairs = counterparts.map((pair, index) => ({ ...pair, summaries: [left[index], right[index]] as const }))
  const changed = pairs.filter(({ summaries }) => !haveSameStatistics(...summaries))

  const hasSameElements = async ({ values }: Counterparts): Promise<boolean> => {
    const digests = [a, b].map(({ id }, side) => ask(source, { type: 'digest', recording: id, value: values[side] }))
    // Where elements were released, the statistics are all there is to go by.
    return Promise.all(digests).then(
      ([one, other]) => one.digest === other.digest,
      () => true,
    )
  }
  const end = changed.length > 0 ? pairs.indexOf(changed[0]) : pairs.length
  const unsure = pairs.slice(0, end).filter(({ summaries }) => summaries[0].size > 1)
  let reordered: (typeof pairs)[number] | undefined
  for (let start = 0; start < unsure.length && reordered === undefined; start += DIGEST_BATCH) {
    const batch = unsure.slice(start, start + DIGEST_BATCH)
    reordered = batch[(await Promise.all(batch.map(hasSameElements))).indexOf(false)]
  }

  const notable = [
    ['First difference', reordered ?? changed.at(0)],
    [
      'First NaN or Inf in one only',
      changed.find(({ summaries }) => isAllFinite(summaries[0]) !== isAllFinite(summaries[1])),
    ],
    [
      'Greatest change in size',
      changed
        .filter((pair) => changeOf(pair) > 0)
        .sort((x, y) => changeOf(y) - changeOf(x))
        .at(0),
    ],
  ] as const
  const differences = notable.flatMap(([title, pair], index) =>
    pair === undefined || notable.findIndex(([, other]) => other === pair) < index ? [] : [{ ...pair, title }],
  )
  return { tapes, compared: pairs.length, differences, fork }
}
