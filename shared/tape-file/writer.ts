import { formatCount } from '../format-count.ts'
import { NONE, type Recording } from '../recording/format.ts'
import { History } from '../recording/history.ts'
import type { RunInfo } from '../recording/messages.ts'
import type { PathShares } from '../recording/paths.ts'
import type { Summary } from '../recording/summary.ts'
import type { TrainingHistory } from '../recording/training.ts'
import { countItems, encodeSection, MAX_ITEMS } from './cbor.ts'
import { directoryBytesOf, MAX_DIRECTORY_BYTES, MAX_TAPE_BYTES, packSections } from './container.ts'
import { type About, type SavedPaths, type SavedValues, type SourceText, STATISTICS } from './sections.ts'

/** Of the size limit, what the structure of the recordings may take, so that there is room for the code and the history. */
const STRUCTURE_SHARE = 7 / 8
/** For the header and the section `about`, which is written last. */
const RESERVED = { bytes: 2048, items: 100 }
/** Tensors up to this size are saved for all recordings, before any larger one is. */
const SMALL_BYTES = 1024
/** In a graph up to this size, the paths to every node are saved, and not only those to the sources. */
const MAX_NODES_WITH_PATHS = 100
const PATHS_MS = 5000

export interface RecordingToSave {
  readonly recording: Recording
  summary(value: number): Summary
  /** The value's elements, if they are kept. Values that give the same object are saved once. */
  storage(value: number): ArrayBufferView | undefined
  shares(pass: number, source: number): PathShares | undefined
}

export interface TapeContents {
  readonly runs: readonly RunInfo[]
  readonly opensAt: number | undefined
  open(recording: number): RecordingToSave
  history(run: number): TrainingHistory | undefined
  /** The texts of these cells and files, as the runs knew them, oldest first. */
  texts(sources: ReadonlySet<string>): readonly SourceText[]
}

export interface WrittenTape {
  readonly bytes: Uint8Array<ArrayBuffer>
  /** Sentences that say what did not fit. */
  readonly leftOut: readonly string[]
}

/** The sections so far, and what they leave of each limit that a reader enforces. */
class Draft {
  readonly sections: Map<string, Uint8Array[]> = new Map()
  bytesLeft: number
  private itemsLeft: number = MAX_ITEMS - RESERVED.items
  private directoryLeft: number = MAX_DIRECTORY_BYTES - RESERVED.bytes

  constructor(maxBytes: number) {
    this.bytesLeft = maxBytes - RESERVED.bytes
  }

  /** Adds all of these sections or none, and says which. At least `spared` bytes must be left afterwards. */
  add(contents: Readonly<Record<string, object>>, spared: number = 0): boolean {
    const encoded = Object.entries(contents).map(([name, content]) => ({ name, bytes: encodeSection(content) }))
    const directory = encoded.reduce((sum, { name }) => sum + directoryBytesOf(name), 0)
    const bytes = encoded.reduce((sum, it) => sum + it.bytes.length, directory)
    const items = encoded.reduce((sum, it) => sum + countItems(it.bytes), 0)
    if (bytes + spared > this.bytesLeft || items > this.itemsLeft || directory > this.directoryLeft) return false
    this.bytesLeft -= bytes
    this.itemsLeft -= items
    this.directoryLeft -= directory
    for (const it of encoded) this.sections.set(it.name, [it.bytes])
    return true
  }

  /** Writes a section whose room has been set aside. */
  set(name: string, content: object): void {
    this.sections.set(name, [encodeSection(content)])
  }
}

interface Kept {
  readonly saving: RecordingToSave
  readonly values: SavedValues
}

function valuesOf(saving: RecordingToSave): SavedValues {
  const statistics: number[] = []
  const first = saving.recording.values.tensor.map((_, value) => {
    const summary = saving.summary(value)
    if (summary.size !== 1) for (const name of STATISTICS) statistics.push(summary[name])
    return summary.first
  })
  return { first, statistics: Float64Array.from(statistics), offsets: new Int32Array(first.length).fill(NONE) }
}

/** The one on display, then those with findings and the first step that went wrong with the one before it, then the newest. */
function mostWantedFirst({ runs, opensAt }: TapeContents): number[] {
  const evidence = runs.flatMap(({ recordings, findings = [] }) => {
    const cited = findings.flatMap(({ at }) => at?.recording ?? [])
    const wrong = recordings.findIndex(({ isWrong }) => isWrong)
    return [...cited, ...recordings.slice(Math.max(0, wrong - 1), wrong + 1).map(({ id }) => id)]
  })
  const rank = (id: number): number => (id === opensAt ? 0 : evidence.includes(id) ? 1 : 2)
  return runs.flatMap(({ recordings }) => recordings.map(({ id }) => id)).sort((a, b) => rank(a) - rank(b) || b - a)
}

/** The passes and values whose paths are worth saving: the sources that were asked for, or the other nodes of a small graph. */
function* pathsWanted(recording: Recording, areSources: boolean): Generator<[pass: number, source: number]> {
  const own = [...recording.passes.keys()].filter((pass) => recording.passes[pass].within === NONE).reverse()
  for (const pass of areSources ? own : own.slice(0, 1)) {
    const { sources, gradients } = recording.passes[pass]
    const history =
      areSources || recording.ops.type.length > 10 * MAX_NODES_WITH_PATHS ? undefined : new History(recording, pass)
    const nodes = history && history.graph.values.length <= MAX_NODES_WITH_PATHS ? Array.from(history.graph.values) : []
    const wanted = areSources
      ? sources.filter((_, at) => (gradients?.[at] ?? NONE) !== NONE)
      : nodes.filter((it) => !sources.includes(it) && history!.gradientOf(it).status === 'complete')
    for (const source of wanted) yield [pass, source]
  }
}

/** Says whether the paths to every source were saved. */
function addPaths(draft: Draft, kept: readonly Kept[]): boolean {
  const deadline = Date.now() + PATHS_MS
  const found = kept.map((): SavedPaths[] => [])
  const search = (areSources: boolean): boolean =>
    kept.every(({ saving }, at) => {
      for (const [pass, source] of pathsWanted(saving.recording, areSources)) {
        if (Date.now() > deadline) return false
        const shares = saving.shares(pass, source)
        if (shares !== undefined) found[at].push({ pass, source, shares })
      }
      return true
    })
  const hasAllSources = search(true)
  search(false)
  const fits = kept.map(
    ({ saving }, at) => found[at].length === 0 || draft.add({ [`paths/${saving.recording.id}`]: found[at] }),
  )
  return hasAllSources && fits.every(Boolean)
}

/** Fills the room that is left, and gives the number of tensors that found none. */
function addElements(draft: Draft, kept: readonly Kept[], maxBytes: number): number {
  const storages = kept.map(({ saving, values }) => Array.from(values.first, (_, value) => saving.storage(value)))
  const offsets = new Map<ArrayBufferView, number>()
  const pieces: Uint8Array[] = []
  let [end, missing] = [0, 0]
  const place = (storage: ArrayBufferView): void => {
    if (offsets.has(storage)) return
    const fits = end + storage.byteLength <= Math.min(draft.bytesLeft, maxBytes)
    offsets.set(storage, fits ? end : NONE)
    missing += Number(!fits)
    if (!fits) return
    pieces.push(new Uint8Array(storage.buffer, storage.byteOffset, storage.byteLength))
    end += storage.byteLength
  }
  const present = storages.map((all) => all.filter((it) => it !== undefined))
  for (const all of present) for (const storage of all) if (storage.byteLength <= SMALL_BYTES) place(storage)
  for (const all of present) {
    all
      .filter((it) => !offsets.has(it))
      .sort((a, b) => a.byteLength - b.byteLength)
      .forEach(place)
  }
  kept.forEach(({ saving, values }, at) => {
    storages[at].forEach((storage, value) => (values.offsets[value] = storage ? offsets.get(storage)! : NONE))
    draft.set(`values/${saving.recording.id}`, values)
  })
  draft.sections.set('elements', pieces)
  return missing
}

/** Writes as much as fits in `maxBytes`: structure and statistics, code, history, path shares and elements, in that order. */
export function writeTape(
  contents: TapeContents,
  maxBytes: number = MAX_TAPE_BYTES,
  maxElementBytes: number = maxBytes,
): WrittenTape {
  const draft = new Draft(maxBytes)
  const runs = contents.runs.map(({ id, source, label, recordings, dropped, budgetBytes, findings }) => {
    return { id, source, label, recordings, dropped, budgetBytes, ...(findings && { findings }) }
  })
  const omitted: string[] = []
  if (!draft.add({ runs })) throw new Error(`The list of recordings alone is larger than ${maxBytes} bytes.`)

  const ids = mostWantedFirst(contents)
  const kept = ids.flatMap((id): Kept[] => {
    const saving = contents.open(id)
    const values = valuesOf(saving)
    const sections = { [`recording/${id}`]: saving.recording, [`values/${id}`]: values }
    return draft.add(sections, maxBytes * (1 - STRUCTURE_SHARE)) ? [{ saving, values }] : []
  })
  if (kept.length < ids.length) omitted.push(formatCount(ids.length - kept.length, 'recording'))

  const places = [...runs, ...kept.flatMap(({ saving }) => saving.recording.sites)]
  if (!draft.add({ sources: contents.texts(new Set(places.map(({ source }) => source))) })) omitted.push('the code')
  const withoutHistory = runs.toReversed().filter(({ id }) => {
    const history = contents.history(id)
    return history !== undefined && !draft.add({ [`training/${id}`]: history })
  })
  if (withoutHistory.length > 0) omitted.push(`the history of ${formatCount(withoutHistory.length, 'run')}`)
  const hasAllPaths = addPaths(draft, kept)
  const missing = addElements(draft, kept, maxElementBytes)
  if (missing > 0) omitted.push(`the elements, but not the statistics, of ${formatCount(missing, 'tensor')}`)

  const leftOut = [
    ...(omitted.length > 0 ? [`Left out to fit ${Math.ceil(maxBytes / 2 ** 20)} MB: ${omitted.join('; ')}.`] : []),
    ...(hasAllPaths ? [] : ['The path shares of some gradients were left out.']),
  ]
  draft.set('about', { opensAt: contents.opensAt, leftOut } satisfies About)
  return { bytes: packSections(draft.sections), leftOut }
}
