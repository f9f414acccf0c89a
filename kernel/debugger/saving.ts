import { basename, isAbsolute } from 'node:path'
import type { Site } from '../../shared/recording/format.ts'
import type { RunInfo, TapeRequest, TapeResponse } from '../../shared/recording/messages.ts'
import { type RecordingToSave, type TapeContents, writeTape, type WrittenTape } from '../../shared/tape-file/writer.ts'
import type { Segment } from './segment.ts'
import type { SourceTexts } from './source-texts.ts'

/** A longer run's history is thinned to about this many rows. */
const MAX_SAVED_ROWS = 1 << 15

/** What a recorder holds. */
export interface Holdings {
  readonly runs: readonly RunInfo[]
  readonly segments: readonly Segment[]
  readonly texts: SourceTexts
  answer(request: TapeRequest): TapeResponse
}

/** Each cell's latest run, and the run on display even if its cell has run again since. */
function runsToSave(runs: readonly RunInfo[], opensAt: number | undefined): RunInfo[] {
  const isLatest = (run: RunInfo): boolean => !runs.some((other) => other.source === run.source && other.id > run.id)
  return runs
    .filter((run) => isLatest(run) || run.recordings.some(({ id }) => id === opensAt))
    .filter((run) => run.recordings.length > 0 || run.historyRevision)
}

export function contentsOf(holdings: Holdings, opensAt: number | undefined, maxRows: number): TapeContents {
  const { segments, texts } = holdings
  // A file is passed around, so it names modules without the folders of the machine that made it.
  const names = new Map<string, string>()
  const nameOf = (source: string): string => {
    if (isAbsolute(source) && !names.has(source)) names.set(source, texts.labelOf(source) ?? basename(source))
    return names.get(source) ?? source
  }
  const renamed = <Place extends Pick<Site, 'source'>>(place: Place): Place => ({
    ...place,
    source: nameOf(place.source),
  })
  const runs = runsToSave(holdings.runs, opensAt).map((run) => ({
    ...renamed(run),
    label: names.get(run.source) ?? run.label,
    findings: run.findings?.map(renamed),
  }))

  const open = (id: number): RecordingToSave => {
    const index = segments.find((segment) => segment.id === id)!.index()
    const recording = index.build(id)
    return {
      recording: { ...recording, sites: recording.sites.map(renamed) },
      summary: (value) => index.values.summary(value),
      storage: (value) => index.values.operand(value)?.storage,
      shares(pass, source) {
        try {
          const answer = holdings.answer({ type: 'paths', recording: id, pass, source })
          return answer.type === 'paths' ? answer.shares : undefined
        } catch {
          // A custom gradient that throws when it is run again must not cost the user the whole file.
          return undefined
        }
      },
    }
  }
  return {
    runs,
    opensAt,
    open,
    history(run) {
      if (!runs.find(({ id }) => id === run)?.historyRevision) return undefined
      const answer = holdings.answer({ type: 'training', run, maxRows })
      if (answer.type !== 'training') return undefined
      const sources = answer.history.sources.map((it) => ({ ...it, site: it.site && renamed(it.site) }))
      return { ...answer.history, sources }
    },
    texts: (sources) =>
      texts
        .during(runs.map(({ id }) => id))
        .map(renamed)
        .filter(({ source }) => sources.has(source)),
  }
}

/** Makes a `.tape` file of what is kept. It changes no recording, so it is safe in the middle of a cell. */
export function saveHoldings(holdings: Holdings, opensAt: number | undefined, maxBytes?: number): WrittenTape {
  return writeTape(contentsOf(holdings, opensAt, MAX_SAVED_ROWS), maxBytes)
}
