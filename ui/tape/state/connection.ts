import { NONE } from '../../../shared/recording/format.ts'
import { History } from '../../../shared/recording/history.ts'
import { TapeLog } from '../../../shared/recording/log.ts'
import type { LocatingRequest, RecordingInfo, RunInfo, TapeEvent } from '../../../shared/recording/messages.ts'
import { viewOfComponent } from '../devices/component-view.ts'
import { ask, reasonOf, type TapeSource } from './source.ts'
import { EMPTY, type Shown, useTape } from './store.ts'
import { SummaryCache } from './summaries.ts'

/** A graph up to this size gets its numbers before it is shown, so that steps stream in without a flicker. */
const MAX_PRELOADED_NODES = 400
/** While following, wait this many times as long as a recording took to load: the kernel has other work. */
const REST_FACTOR = 3
const MAX_REST_MS = 1000
const MAX_RELOADED_OPS = 20_000

/** The recording that best stands for a run. After training, an evaluation is of less interest than the last step. */
function featuredIn(run: RunInfo | undefined): RecordingInfo | undefined {
  return run?.recordings.findLast(({ hasBackward }) => hasBackward) ?? run?.recordings.at(-1)
}

function* numbersOnDisplay(history: History): Generator<number> {
  const { graph, recording } = history
  if (graph.values.length > MAX_PRELOADED_NODES) return
  for (const value of graph.values) {
    yield* [value, history.gradientOf(value).value, history.tangentOf(value)]
    for (const { contribution } of history.arrivalsAt(value)) yield recording.contributions.value[contribution]
    const op = recording.values.producer[value]
    if (op !== NONE && graph.isDrawn[op]) yield* history.inputsOf(op)
  }
}

/** In another step of the same loop, the same node stays selected. */
function carriedSelection(from: History | undefined, selected: number, to: History): number {
  if (from === undefined || selected === NONE) return NONE
  if (from.recording.id === to.recording.id) return selected < to.graph.nodeOf.length ? selected : NONE
  const fromEnd = from.graph.values.length - from.graph.nodeOf[selected]
  const value = from.graph.nodeOf[selected] === NONE ? undefined : to.graph.values[to.graph.values.length - fromEnd]
  const describe = (history: History, it: number): string => JSON.stringify([history.makerOf(it), history.siteOf(it)])
  return value !== undefined && describe(from, selected) === describe(to, value) ? value : NONE
}

/** Decides which recording the panel shows, and loads it into the store. */
export class Connection {
  private readonly source: TapeSource
  private readonly onBusy: (isBusy: boolean) => void
  private readonly log: TapeLog = new TapeLog()
  private readonly unsubscribe: () => void
  /** Each load takes a ticket, and only the holder of the latest may show its result. */
  private ticket: number = 0
  private isSyncing: boolean = false
  private isStale: boolean = false
  private newestRun: number = 0
  private endRest: (() => void) | undefined

  /** `onBusy` hears when the panel falls behind the events, and when it has caught up. */
  constructor(source: TapeSource, onBusy: (isBusy: boolean) => void) {
    this.source = source
    this.onBusy = onBusy
    this.unsubscribe = source.subscribe((event) => this.receive(event))
  }

  close(): void {
    this.unsubscribe()
    this.receive({ type: 'reset' })
  }

  /** Shows a recording until the user says otherwise. */
  pick(recording: number, value: number = NONE): void {
    useTape.setState({ hold: 'picked' })
    void this.load(recording, ++this.ticket, value)
  }

  follow(): void {
    this.ticket++
    useTape.setState({ hold: undefined })
    void this.sync()
  }

  showSource(source: string): void {
    const { runs, shown } = useTape.getState()
    const run = runs.findLast((other) => other.source === source)
    const featured = featuredIn(run)
    if (run === undefined || featured === undefined || run.id === shown?.run) return
    if (run === this.latestRun()) return this.follow()
    useTape.setState({ hold: 'looking' })
    void this.load(featured.id, ++this.ticket)
  }

  /** Shows a recording as it is now, with a value selected. It says whether nothing else was asked for meanwhile. */
  async show(recording: number, value: number): Promise<boolean> {
    const ticket = ++this.ticket
    useTape.setState({ hold: 'looking' })
    await this.load(recording, ticket, value)
    if (ticket !== this.ticket) return false
    // A reload of the recording that was on display may still be under way.
    this.ticket++
    return useTape.getState().shown?.info.id === recording
  }

  /** Shows and selects the value that a request leads to. */
  async goTo(request: LocatingRequest): Promise<void> {
    const ticket = ++this.ticket
    try {
      const { recording, value } = await ask(this.source, request)
      if (ticket !== this.ticket) return
      useTape.setState({ hold: 'looking' })
      await this.load(recording, ticket, value)
    } catch (error) {
      if (ticket === this.ticket) useTape.setState({ error: reasonOf(error) })
    }
  }

  private receive(event: TapeEvent): void {
    const { shown, runs, hold } = useTape.getState()
    this.log.apply(event)
    if (event.type === 'reset') {
      this.ticket++
      this.newestRun = 0
      useTape.setState(EMPTY)
      return
    }
    useTape.setState({ runs: this.log.runs() })
    if (event.type === 'run' && event.run.id > this.newestRun) {
      this.newestRun = event.run.id
      const isRerun = runs.find(({ id }) => id === shown?.run)?.source === event.run.source
      if (isRerun || (hold === 'looking' && event.run.recordings.length > 0)) useTape.setState({ hold: undefined })
    }
    void this.sync()
  }

  /** The newest run with something to show. One that is still going comes first. */
  private latestRun(): RunInfo | undefined {
    const newest = new Map<string, RunInfo>()
    for (const run of this.log.runs().sort((a, b) => a.id - b.id)) newest.set(run.source, run)
    const time = (run: RunInfo): number => (run.isRunning ? Infinity : (run.recordings.at(-1)?.id ?? 0))
    const candidates = [...newest.values()].filter((run) => run.recordings.length > 0)
    return candidates.reduce<RunInfo | undefined>((a, b) => (a && time(a) > time(b) ? a : b), undefined)
  }

  /** A long tape that is still growing is left as it is until its run ends: each load would hold up the kernel. */
  private isWorthLoading(wanted: RecordingInfo, shown: RecordingInfo | undefined): boolean {
    if (wanted.id !== shown?.id) return true
    return wanted.revision !== shown.revision && (wanted.ops <= MAX_RELOADED_OPS || !this.latestRun()?.isRunning)
  }

  /** Catches up with the events, one load at a time. */
  private async sync(): Promise<void> {
    this.isStale = true
    if (!this.latestRun()?.isRunning) this.endRest?.()
    if (this.isSyncing) return
    this.isSyncing = true
    this.onBusy(true)
    // A late client gets the whole log in one tick, and only its end matters.
    await Promise.resolve()
    while (this.isStale) {
      this.isStale = false
      const { shown, hold, runs } = useTape.getState()
      const held = runs.flatMap((run) => run.recordings).find(({ id }) => id === shown?.info.id)
      const wanted = hold === undefined ? featuredIn(this.latestRun()) : held
      if (wanted === undefined) {
        if (hold === undefined) useTape.setState({ shown: undefined, selected: NONE })
      } else if (this.isWorthLoading(wanted, shown?.info)) {
        const started = performance.now()
        await this.load(wanted.id, this.ticket, NONE, () => useTape.getState().hold === hold)
        if (this.latestRun()?.isRunning) await this.rest(REST_FACTOR * (performance.now() - started))
      }
    }
    this.isSyncing = false
    this.onBusy(false)
  }

  /** It ends early when the run does. */
  private rest(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      this.endRest = resolve
      setTimeout(resolve, Math.min(MAX_REST_MS, milliseconds))
    })
  }

  private async load(id: number, ticket: number, value: number = NONE, isWanted = (): boolean => true): Promise<void> {
    try {
      const { recording: whole, info } = await ask(this.source, { type: 'open', recording: id })
      const [source, recording] = viewOfComponent(this.source, whole, useTape.getState().component)
      const history = new History(recording)
      const summaries: SummaryCache = new SummaryCache(source, id, () => {
        useTape.setState(({ shown }) => (shown?.summaries === summaries ? { shown: { ...shown } } : {}))
      })
      await summaries.preload(numbersOnDisplay(history))
      if (ticket !== this.ticket || !isWanted()) return
      const before = useTape.getState()
      const run = before.runs.find(({ recordings }) => recordings.some((other) => other.id === id))
      const shown: Shown = { source, run: run?.id ?? this.newestRun, info, history, summaries }
      const selected = value === NONE ? carriedSelection(before.shown?.history, before.selected, history) : value
      // When the same code runs again, as under a slider, the replay stays at its step.
      const isRerun =
        run?.id !== before.shown?.run && before.shown?.history.momentOps.length === history.momentOps.length
      const time = isRerun && value === NONE && selected !== NONE ? before.time : Infinity
      useTape.setState({ shown, selected, time, isPlaying: false, error: undefined })
    } catch (error) {
      if (ticket === this.ticket && !this.isStale) useTape.setState({ error: reasonOf(error) })
    }
  }
}

/** The connection of the panel that is on the page. */
export const current: { connection: Connection | undefined } = { connection: undefined }
