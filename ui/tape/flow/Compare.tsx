import { type ReactElement, useState } from 'react'
import { haveSameStatistics, type Pair } from '../../../shared/recording/comparison.ts'
import { NONE } from '../../../shared/recording/format.ts'
import type { RecordingInfo, RunInfo } from '../../../shared/recording/messages.ts'
import type { Summary } from '../../../shared/recording/summary.ts'
import { formatCount, formatSize } from '../format.ts'
import { describeRecording } from '../RecordingPicker.tsx'
import { reasonOf, type TapeSource } from '../state/source.ts'
import { useTape } from '../state/store.ts'
import { compareTapes, type Comparison } from './differences.ts'
import { showInGraph } from './steps.ts'
import { useFlow } from './store.ts'

const SIDES = ['A', 'B'] as const

/** The likeliest tape to hold against one: its like in the cell's run before, or else the one kept before it. */
function partnerOf(runs: readonly RunInfo[], tape: RecordingInfo): RecordingInfo | undefined {
  const run = runs.find(({ recordings }) => recordings.some(({ id }) => id === tape.id))
  const before = run?.recordings.findLast(({ id, hasBackward }) => id < tape.id && hasBackward === tape.hasBackward)
  const earlier = runs.filter(({ id, source }) => source === run?.source && id < run.id).sort((a, b) => b.id - a.id)
  const like = earlier.at(0)?.recordings.find(({ ordinal }) => ordinal === tape.ordinal)
  return (
    (tape.isWrong ? before : undefined) ??
    like ??
    before ??
    runs.flatMap((it) => it.recordings).findLast(({ id }) => id !== tape.id)
  )
}

/** The fewest digits that show a difference, if any do. */
function digitsToTell([a, b]: readonly [Summary, Summary]): number {
  return [4, 5, 6, 7, 8, 9].find((digits) => formatSize(a, digits) !== formatSize(b, digits)) ?? 4
}

function TapeChoice({
  side,
  runs,
  tape,
  onChange,
}: {
  side: string
  runs: readonly RunInfo[]
  tape: RecordingInfo
  onChange: (id: number) => void
}): ReactElement {
  return (
    <label>
      {side}
      <select
        className="select"
        aria-label={`Tape ${side}`}
        value={tape.id}
        onChange={(event) => onChange(Number(event.target.value))}
      >
        {runs.map((run) => {
          const isOld = runs.some((other) => other.source === run.source && other.id > run.id)
          return run.recordings.map((info) => (
            <option key={info.id} value={info.id}>
              {describeRecording(run, info)}
              {isOld && ' (earlier run)'}
            </option>
          ))
        })}
      </select>
    </label>
  )
}

function Outcome({ comparison: { tapes, compared, differences, fork } }: { comparison: Comparison }): ReactElement {
  if (fork === undefined && differences.length === 0) {
    return (
      <p className="flow-note">
        The tapes are the same: their ops, and all {formatCount(compared, 'value')} and gradients.
      </p>
    )
  }
  const cells = (nodes: Pair, texts: readonly string[]): ReactElement[] =>
    tapes.map((tape, side) => {
      const line = nodes[side] === NONE ? undefined : tape.siteOf(nodes[side])?.line
      return (
        <td key={SIDES[side]}>
          <button
            className="tape-link"
            title={`Show in tape ${SIDES[side]}`}
            onClick={() => showInGraph(tape.recording.id, nodes[side])}
          >
            {texts[side]}
          </button>
          {line !== undefined && <span className="is-muted"> line {line}</span>}
        </td>
      )
    })
  return (
    <table className="flow-table flow-differences" aria-label="Differences">
      <thead>
        <tr>
          <td />
          <th>In A</th>
          <th>In B</th>
        </tr>
      </thead>
      <tbody>
        {differences.map(({ title, nodes, values, summaries, isGradient }) => (
          <tr key={title}>
            <th scope="row">
              {title}
              {haveSameStatistics(...summaries) && <span className="is-muted"> (in order)</span>}
            </th>
            {cells(
              nodes,
              tapes.map((tape, side) => {
                const isOperand = !isGradient && values[side] !== nodes[side]
                const name = `${isGradient ? '∂' : isOperand ? 'operand of ' : ''}${tape.nameOf(nodes[side])}`
                return `${name}: ${formatSize(summaries[side], digitsToTell(summaries))}`
              }),
            )}
          </tr>
        ))}
        {fork && (
          <tr>
            <th scope="row">{differences.length === 0 ? 'First difference' : 'Then the ops differ'}</th>
            {cells(fork.nodes, fork.descriptions)}
          </tr>
        )}
      </tbody>
    </table>
  )
}

/** Compares two tapes on request. The outcome stays while the user goes to look at each in the graph. */
export function Compare({ source, tape }: { source: TapeSource; tape: RecordingInfo }): ReactElement | null {
  const runs = useTape((state) => state.runs)
    .filter((run) => run.recordings.length > 0)
    .sort((a, b) => b.id - a.id)
  const { compared, comparison } = useFlow()
  const [status, setStatus] = useState<string>()
  const kept = (id: number | undefined): RecordingInfo | undefined =>
    runs.flatMap((run) => run.recordings).find((info) => info.id === id)
  const b = kept(compared?.[1]) ?? tape
  const a = kept(compared?.[0]) ?? partnerOf(runs, b)
  if (a === undefined) return null

  const compare = async (): Promise<void> => {
    useFlow.setState({ compared: [a.id, b.id] })
    setStatus('Comparing…')
    try {
      useFlow.setState({ comparison: await compareTapes(source, a, b) })
      setStatus(undefined)
    } catch (error) {
      setStatus(reasonOf(error))
    }
  }
  const isCurrent = comparison?.tapes.every(({ recording }, side) => recording.id === [a, b][side].id)
  return (
    <section aria-label="Compare tapes">
      <header className="flow-compare">
        <h3>Compare tapes</h3>
        <TapeChoice side="A" runs={runs} tape={a} onChange={(id) => useFlow.setState({ compared: [id, b.id] })} />
        <TapeChoice side="B" runs={runs} tape={b} onChange={(id) => useFlow.setState({ compared: [a.id, id] })} />
        <button className="button" onClick={() => void compare()}>
          Compare
        </button>
      </header>
      {status === undefined ? (
        comparison && isCurrent && <Outcome comparison={comparison} />
      ) : (
        <p className="flow-note">{status}</p>
      )}
    </section>
  )
}
