import { z } from 'zod'
import { answerAboutElements, type ElementRequest } from '../recording/element-requests.ts'
import { NONE } from '../recording/format.ts'
import { MAX_RUNS } from '../recording/log.ts'
import type { RunInfo, TapeEvent, TapeRequest, TapeResponse } from '../recording/messages.ts'
import type { TapeSource } from '../recording/source.ts'
import { answerAboutTies } from '../recording/ties.ts'
import { sampleHistory, type TrainingHistory } from '../recording/training.ts'
import { countItems, decodeSection, MAX_ITEMS } from './cbor.ts'
import { damaged, unpackSections } from './container.ts'
import { recordingSchema } from './recording-schema.ts'
import { SavedRecording } from './saved-recording.ts'
import {
  type About,
  aboutSchema,
  pathsSchema,
  runsSchema,
  sourcesSchema,
  type SourceText,
  trainingSchema,
  valuesSchema,
} from './sections.ts'

const MAX_DIAGNOSED_ITEMS = 20_000

function unavailable(message: string): TapeResponse {
  return { type: 'unavailable', message }
}

/** Gives a function that decodes and checks a section, or gives undefined if the file has none of that name. */
function sectionReader(
  sections: ReadonlyMap<string, Uint8Array>,
): <Content>(name: string, schema: z.ZodType<Content>) => Content | undefined {
  let itemsLeft = MAX_ITEMS
  return (name, schema) => {
    const bytes = sections.get(name)
    if (bytes === undefined) return undefined
    const itemsBefore = itemsLeft
    let content: unknown
    try {
      itemsLeft -= countItems(bytes, itemsLeft)
      if (itemsLeft >= 0) content = decodeSection(bytes)
    } catch {
      throw damaged(`the section ${name} is not well-formed`)
    }
    if (itemsLeft < 0) throw damaged('it holds more entries than a tape file may')
    // A parse lists every fault, which for a large section could take far more memory than the file.
    if (itemsBefore - itemsLeft > MAX_DIAGNOSED_ITEMS && !z.validate(schema, content))
      throw damaged(`the section ${name} is invalid`)
    const result = schema.safeParse(content)
    if (result.success) return result.data
    const [{ path, message }] = result.error.issues
    const where = path
      .map(String)
      .join('.')
      .slice(0, 60)
      .replace(/[^\w.]/g, '?')
    throw damaged(`in the section ${name}${where && `, at ${where}`}: ${message}`)
  }
}

/**
 * A `.tape` file, as a source for the viewer. All of it is checked when it is made, which throws a `TapeFileError` if
 * anything is wrong. Nothing in a file is ever run.
 */
export class TapeFile implements TapeSource {
  readonly isFile: boolean = true
  readonly about: About
  readonly runs: readonly RunInfo[]
  private readonly texts: readonly SourceText[]
  private readonly recordings: Map<number, SavedRecording> = new Map()
  private readonly histories: Map<number, TrainingHistory> = new Map()

  constructor(bytes: Uint8Array) {
    const sections = unpackSections(bytes)
    const read = sectionReader(sections)
    this.about = read('about', aboutSchema) ?? { opensAt: undefined, leftOut: [] }
    this.texts = read('sources', sourcesSchema) ?? []
    const runs = read('runs', runsSchema) ?? []
    const [runIds, recordingIds] = [runs, runs.flatMap((run) => run.recordings)].map((all) => all.map(({ id }) => id))
    if (runs.length > MAX_RUNS) throw damaged(`it lists more than ${MAX_RUNS} runs`)
    if ([runIds, recordingIds].some((ids) => new Set(ids).size < ids.length))
      throw damaged('it lists a run or a recording twice')
    this.runs = runs.map((run) => {
      const recordings = run.recordings.filter((info) => {
        const recording = read(`recording/${info.id}`, recordingSchema)
        if (recording === undefined) return false
        const [values, paths] = [read(`values/${info.id}`, valuesSchema), read(`paths/${info.id}`, pathsSchema)]
        const elements = sections.get('elements')
        return this.recordings.set(info.id, new SavedRecording(info, { recording, values, paths, elements }))
      })
      const history = read(`training/${run.id}`, trainingSchema)
      if (history !== undefined) this.histories.set(run.id, { ...history, run: run.id })
      const dropped = run.dropped + run.recordings.length - recordings.length
      return { ...run, recordings, dropped, historyRevision: Number(history !== undefined) }
    })
  }

  /** One text for each cell and file: as it was in this run, or else as it first was. */
  textsAt(run: number): SourceText[] {
    const texts = new Map<string, SourceText>()
    for (const text of this.texts) if (text.since <= run || !texts.has(text.source)) texts.set(text.source, text)
    return [...texts.values()]
  }

  subscribe(listener: (event: TapeEvent) => void): () => void {
    listener({ type: 'reset' })
    for (const run of this.runs) listener({ type: 'run', run })
    return () => {}
  }

  request(request: TapeRequest): Promise<TapeResponse> {
    return new Promise((resolve) => resolve(this.answer(request)))
  }

  answer(request: TapeRequest): TapeResponse {
    switch (request.type) {
      case 'locate':
        return (
          this.locate(request.tensor) ?? unavailable('The recording in which this tensor was made is not in this file.')
        )
      case 'training': {
        const history = this.histories.get(request.run)
        if (history === undefined) return unavailable('The history of this run is not in this file.')
        return { type: 'training', history: sampleHistory(history, request) }
      }
      case 'open':
      case 'paths':
      case 'summaries':
      case 'origin':
      case 'window':
      case 'plane':
      case 'bins':
      case 'magnitudes':
      case 'units':
      case 'ties':
      case 'digest': {
        const saved = this.recordings.get(request.recording)
        return saved ? this.answerFrom(saved, request) : unavailable('This recording is not in this file.')
      }
      default:
        return unavailable('This needs a running kernel, and a tape file has none.')
    }
  }

  private answerFrom(
    saved: SavedRecording,
    request: ElementRequest | Extract<TapeRequest, { type: 'open' | 'paths' | 'summaries' | 'origin' | 'ties' }>,
  ): TapeResponse {
    if (request.type === 'open') return { type: 'open', recording: saved.recording, info: saved.info }
    if (request.type === 'paths') {
      const shares = saved.shares(request.pass, request.source)
      return shares ? { type: 'paths', shares } : unavailable('The shares of these paths are not in this file.')
    }
    if (!saved.hasValues) return unavailable('The values of this recording are not in this file.')
    const asked =
      request.type === 'summaries'
        ? request.values
        : [request.value, ...(request.type === 'ties' ? [request.other] : [])]
    const missing = asked.find((value) => saved.recording.values.tensor[value] === undefined)
    if (missing !== undefined) return unavailable(`This recording has no value number ${missing}.`)
    if (request.type === 'summaries') return { type: 'summaries', summaries: asked.map((it) => saved.summary(it)) }
    if (request.type === 'origin') return this.originOf(saved, request.value)
    if (request.type === 'ties') return answerAboutTies(saved.tensor(request.value), saved.tensor(request.other))
    const tensor = saved.tensor(request.value)
    if (tensor === undefined) return unavailable('The elements of this tensor are not in this file.')
    // No bytes vouch for the axes of an empty tensor, and this answer is as long as the last of them.
    if (request.type === 'units' && tensor.bytes.byteLength === 0) return unavailable('This tensor has no elements.')
    return answerAboutElements(request, tensor, () => saved.summary(request.value))
  }

  /** Where a tensor was made, among the recordings older than `before`. */
  private locate(tensor: number, before: number = Infinity): Extract<TapeResponse, { type: 'locate' }> | undefined {
    for (const id of [...this.recordings.keys()].filter((it) => it < before).sort((a, b) => a - b)) {
      const { values } = this.recordings.get(id)!.recording
      const value = values.tensor.indexOf(tensor)
      if (value !== NONE && !values.isEarlier[value]) return { type: 'locate', recording: id, value }
    }
    return undefined
  }

  private originOf(start: SavedRecording, from: number): TapeResponse {
    const kind = start.summary(from).nans > 0 ? 'nans' : 'infinities'
    for (let [saved, value] = [start, from]; ;) {
      value = saved.firstWith(kind, value)
      const { id, values } = saved.recording
      const earlier =
        values.isEarlier[value] && values.producer[value] === NONE && this.locate(values.tensor[value], id)
      if (!earlier || !this.recordings.get(earlier.recording)!.hasValues)
        return { type: 'locate', recording: id, value }
      saved = this.recordings.get(earlier.recording)!
      value = earlier.value
    }
  }
}
