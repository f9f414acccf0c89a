import { type ReactElement, useMemo } from 'react'
import type { RunInfo } from '../../../shared/recording/messages.ts'
import { sampleHistory } from '../../../shared/recording/training.ts'
import { formatCount } from '../format.ts'
import { ask, reasonOf, type TapeSource } from '../state/source.ts'
import { type TapeState, useTape } from '../state/store.ts'
import { Compare } from './Compare.tsx'
import { LossCurve, TrackedCurve, UpdateRatios } from './Curves.tsx'
import { GradientMap } from './GradientMap.tsx'
import { Layers } from './Layers.tsx'
import { formatStep, openStep, type Training } from './steps.ts'
import { useFlow } from './store.ts'
import { useLatest } from './use-latest.ts'
import './flow.css'

/** About one row for every two pixels. */
const DRAWN_ROWS = 320
/** A pinned copy has more, to stand zooming. */
const PINNED_ROWS = 4096

/** The run that the user is looking at, if it has a history, and otherwise the newest that has. */
function trainingRun({ runs, shown, hold }: TapeState): RunInfo | undefined {
  const trained = runs.filter(({ historyRevision }) => historyRevision)
  const held = hold === undefined ? undefined : trained.find(({ id }) => id === shown?.run)
  return held ?? trained.sort((a, b) => a.id - b.id).at(-1)
}

function Toolbar({ training }: { training: Training }): ReactElement {
  const { source, run, history } = training
  const { pinned, zoom } = useFlow()
  const { firstWrongStep } = history
  const pin = async (): Promise<void> => {
    try {
      const copy = (await ask(source, { type: 'training', run: run.id, maxRows: PINNED_ROWS })).history
      useFlow.setState({ pinned: { label: run.label, history: copy, isLive: true } })
    } catch (error) {
      useTape.setState({ error: reasonOf(error) })
    }
  }
  const isPinned = pinned !== undefined && training.pinned === undefined
  return (
    <div className="flow-toolbar">
      <b>{run.label}</b>
      <span className="is-muted">
        {formatCount(history.steps, 'step')}
        {run.isRunning && ' so far'}
      </span>
      {firstWrongStep !== undefined && (
        <button className="button flow-wrong" onClick={() => void openStep(training, firstWrongStep)}>
          First NaN or Inf: {formatStep(firstWrongStep)}
        </button>
      )}
      <span className="flow-spacer" />
      {zoom?.run === run.id && (
        <button className="button" onClick={() => useFlow.setState({ zoom: undefined })}>
          Show all steps
        </button>
      )}
      {pinned && (
        <span className="is-muted">
          {isPinned
            ? 'Pinned to compare with the next run'
            : `Pinned: ${pinned.label}, ${formatCount(pinned.history.steps, 'step')}`}
        </span>
      )}
      {pinned && (
        <button className="button" onClick={() => useFlow.setState({ pinned: undefined })}>
          Unpin
        </button>
      )}
      {!isPinned && (
        <button className="button" onClick={() => void pin()}>
          Pin this run
        </button>
      )}
    </div>
  )
}

function OverSteps({ source, run }: { source: TapeSource; run: RunInfo }): ReactElement | null {
  const pin = useFlow((state) => state.pinned)
  const zoom = useFlow((state) => (state.zoom?.run === run.id ? state.zoom : undefined))
  const { value, error } = useLatest(JSON.stringify([run.id, run.historyRevision, zoom]), async () => {
    const sampling = { maxRows: DRAWN_ROWS, ...(zoom && { from: zoom.from, to: zoom.to }) }
    return { sampling, ...(await ask(source, { type: 'training', run: run.id, ...sampling })) }
  })
  const drawn = useMemo(() => {
    if (value === undefined) return undefined
    const { history, sampling } = value
    const isOther = pin !== undefined && !(pin.isLive && pin.history.run === history.run)
    const pinned = isOther ? sampleHistory(pin.history, sampling) : undefined
    const last = Math.min(sampling.to ?? Infinity, Math.max(history.steps, pinned?.steps ?? 0))
    return { history, pinned, domain: [(sampling.from ?? 1) - 0.5, last + 0.5] as const }
  }, [value, pin])
  const training = useMemo(() => drawn && { source, run, ...drawn }, [source, run, drawn])
  if (training === undefined) return error === undefined ? null : <section className="is-muted">{error}</section>

  const { history } = training
  const hasRows = history.step.length > 0
  const hasSources = hasRows && history.sources.length > 0
  return (
    <>
      <Toolbar training={training} />
      {hasRows && <LossCurve training={training} />}
      {hasSources && <GradientMap training={training} />}
      <div className="flow-pair">
        {hasSources && <UpdateRatios training={training} />}
        {history.tracked.map((series) => (
          <TrackedCurve key={series.name} training={training} series={series} />
        ))}
      </div>
    </>
  )
}

/** How gradients flow over a training run, and through the layers of one of its tapes. */
export function FlowView({ source }: { source: TapeSource }): ReactElement {
  const run = useTape(trainingRun)
  const shown = useTape((state) => state.shown)
  const own = run === undefined || run.id === shown?.run ? shown?.info : undefined
  const lastTape = run?.recordings.findLast(({ hasBackward }) => hasBackward)
  const tape = own?.hasBackward ? own : (lastTape ?? shown?.info)
  return (
    <div className="flow">
      {run === undefined ? (
        <section className="flow-untrained">
          <h2>No training steps yet</h2>
          <p>
            Run a loop that updates variables, with an optimizer or with <code>assign</code>, to watch its loss and
            gradients here. <code>{'track({ accuracy })'}</code> adds a series of your own.
          </p>
        </section>
      ) : (
        <OverSteps source={source} run={run} />
      )}
      {tape && <Layers source={source} tape={tape} />}
      {tape && <Compare source={source} tape={shown?.info ?? tape} />}
    </div>
  )
}
