// The tape of one run that is saved in its notebook. It is made after every cell, so it must be small and quick. The
// same run gives the same bytes, so that running a notebook again leaves no diff.
import type { Recording } from '../../shared/recording/format.ts'
import type { RecordingInfo, RunInfo } from '../../shared/recording/messages.ts'
import { type RecordingToSave, type TapeContents, writeTape } from '../../shared/tape-file/writer.ts'
import { contentsOf, type Holdings } from './saving.ts'

const MAX_BYTES = 2 ** 20
const MAX_ELEMENT_BYTES = 64 * 1024
const MAX_RECORDINGS = 4
const MAX_OPS = 10_000
const MAX_ROWS = 256
/** Path shares take a search for each node. */
const PATHS = { ops: 400, elements: 20_000 }
/** Their rules are the user's code, which must not run again unasked. */
const USERS_RULES = ['CustomGradient', 'RecomputeGradient']

/** The one that a viewer opens at, those that show a fault, and the first, for as long as they fit. */
function chooseRecordings({ recordings, findings = [] }: RunInfo): RecordingInfo[] {
  const wanted = [
    recordings.findLast(({ hasBackward }) => hasBackward) ?? recordings.at(-1),
    ...findings.map(({ at }) => recordings.find(({ id }) => id === at?.recording)),
    recordings.find(({ isWrong }) => isWrong),
    recordings[0],
  ]
  const chosen: RecordingInfo[] = []
  let ops = 0
  for (const info of new Set(wanted)) {
    if (info === undefined || chosen.length === MAX_RECORDINGS || ops + info.ops > MAX_OPS) continue
    chosen.push(info)
    ops += info.ops
  }
  return chosen
}

function hasCheapPaths({ ops, values, shapes, strings }: Recording): boolean {
  const sizes = shapes.map((shape) => shape.reduce((size, length) => size * length, 1))
  const elements = values.shape.reduce((sum, shape) => sum + sizes[shape], 0)
  return ops.type.length <= PATHS.ops && elements <= PATHS.elements && !USERS_RULES.some((op) => strings.includes(op))
}

function untimed(recording: Recording): Recording {
  const cleared = <Table extends { readonly ticks: Int32Array }>(table: Table): Table => {
    const zeros = (): Int32Array => new Int32Array(table.ticks.length)
    return { ...table, start: zeros(), ticks: zeros() }
  }
  const { ops, executions } = recording
  return { ...recording, ops: cleared(ops), ...(executions && { executions: cleared(executions) }) }
}

/** The ids that a kernel gives to recordings depend on timing. Their places in the one run do not, and start at 1. */
function numberedByOrdinal(contents: TapeContents): TapeContents {
  const infos = contents.runs.flatMap(({ recordings }) => recordings)
  const newId = (id: number): number => infos.find((info) => info.id === id)?.ordinal ?? 0
  const runs = contents.runs.map((run) => ({
    ...run,
    recordings: run.recordings.map((info) => ({ ...info, id: info.ordinal })),
    findings: run.findings?.map((it) => ({ ...it, at: it.at && { ...it.at, recording: newId(it.at.recording) } })),
  }))
  const open = (id: number): RecordingToSave => {
    const saving = contents.open(infos.find(({ ordinal }) => ordinal === id)!.id)
    return { ...saving, recording: { ...saving.recording, id } }
  }
  return { ...contents, runs, open, opensAt: contents.opensAt && newId(contents.opensAt) }
}

/** A `.tape` file of the latest run of `source`, if that recorded anything. */
export function saveBriefly(holdings: Holdings, source: string): Uint8Array | undefined {
  const run = holdings.runs.filter((it) => it.source === source).sort((a, b) => b.id - a.id)[0] as RunInfo | undefined
  if (run === undefined) return undefined
  const chosen = chooseRecordings(run)
  if (chosen.length === 0 && !run.historyRevision) return undefined
  const recordings = run.recordings.filter((info) => chosen.includes(info)).map((info) => ({ ...info, revision: 0 }))
  const dropped = run.dropped + run.recordings.length - recordings.length
  const contents = contentsOf({ ...holdings, runs: [{ ...run, recordings, dropped }] }, chosen[0]?.id, MAX_ROWS)
  const open = (id: number): RecordingToSave => {
    const saving = contents.open(id)
    const { recording } = saving
    const hasPaths = id === chosen[0].id && hasCheapPaths(recording)
    return { ...saving, recording: untimed(recording), ...(!hasPaths && { shares: () => undefined }) }
  }
  return writeTape(numberedByOrdinal({ ...contents, open }), MAX_BYTES, MAX_ELEMENT_BYTES).bytes
}
