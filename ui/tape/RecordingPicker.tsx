import type { ReactElement } from 'react'
import { NONE } from '../../shared/recording/format.ts'
import type { RecordingInfo, RunInfo } from '../../shared/recording/messages.ts'
import { formatCount, formatNumber } from './format.ts'
import { current } from './state/connection.ts'
import { choosePass, type Shown, useTape } from './state/store.ts'

/** A Jacobian takes a pass for each element, and nobody picks from thousands. */
const MAX_LISTED_PASSES = 200

export function describeRecording(run: RunInfo, info: RecordingInfo): string {
  const isAlone = run.recordings.length + run.dropped === 1
  let what = formatCount(info.ops, 'op')
  if (info.step !== undefined) what = `step ${info.step.toLocaleString('en-US')}`
  else if (info.hasBackward) what = isAlone ? 'tape' : `tape ${info.ordinal}`
  else if (!isAlone && !run.recordings.some(({ hasBackward }) => hasBackward)) what = `part ${info.ordinal} · ${what}`
  const target = info.target === undefined || isAlone ? '' : ` · ${formatNumber(info.target, 3)}`
  return `${run.label} · ${what}${target}`
}

export function RecordingPicker({ shown }: { shown: Shown }): ReactElement {
  const runs = useTape((state) => state.runs)
  const isHeld = useTape(({ hold }) => hold === 'picked' || (hold === 'looking' && runs.some((run) => run.isRunning)))
  const listed = runs.filter((run) => run.recordings.length > 0).sort((a, b) => b.id - a.id)
  const shownRun = runs.find((run) => run.id === shown.run)
  const isListed = listed.some((run) => run.recordings.some(({ id }) => id === shown.info.id))
  return (
    <>
      {isHeld && !shown.source.isFile && (
        <button className="button" onClick={() => current.connection?.follow()}>
          Follow latest
        </button>
      )}
      <select
        className="select"
        aria-label="Recording"
        value={shown.info.id}
        onChange={(event) => current.connection?.pick(Number(event.target.value))}
      >
        {!isListed && (
          <option value={shown.info.id}>{shownRun ? describeRecording(shownRun, shown.info) : 'recording'}</option>
        )}
        {listed.map((run) => {
          const isOld = runs.some((other) => other.source === run.source && other.id > run.id)
          return (
            <optgroup key={run.id} label={isOld ? `${run.label}, an earlier run` : run.label}>
              {run.recordings.map((info) => (
                <option key={info.id} value={info.id}>
                  {describeRecording(run, info)}
                </option>
              ))}
            </optgroup>
          )
        })}
      </select>
    </>
  )
}

/** Chooses among a recording's backward passes, if it has several. */
export function PassPicker({ shown: { history } }: { shown: Shown }): ReactElement | null {
  const { passes } = history.recording
  const own = [...passes.keys()].filter((index) => passes[index].within === NONE)
  if (own.length < 2) return null
  const options = own.map((index, place) => ({ index, place })).slice(-MAX_LISTED_PASSES)
  return (
    <select
      className="select"
      aria-label="Backward pass"
      value={history.passIndex}
      onChange={(event) => choosePass(Number(event.target.value))}
    >
      {options.map(({ index, place }) => (
        <option key={index} value={index}>
          pass {place + 1} · from {passes[index].targets.map((target) => history.nameOf(target)).join(', ')}
        </option>
      ))}
    </select>
  )
}
