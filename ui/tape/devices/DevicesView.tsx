import { type ReactElement, use, useMemo, useState } from 'react'
import { Phase } from '../../../shared/recording/format.ts'
import type { History } from '../../../shared/recording/history.ts'
import { Outcome } from '../../../shared/recording/placement.ts'
import { LivePartsContext } from '../live-parts.ts'
import type { Shown } from '../state/store.ts'
import { type Activity, activityOf, isTimed } from './activity.ts'
import { CopyTable } from './CopyTable.tsx'
import { DeviceTable } from './DeviceTable.tsx'
import { Lanes } from './Lanes.tsx'
import { evenScale, linearScale } from './time-scale.ts'
import './devices.css'

/** With its busiest device at work for less of the time than this, a recording drawn to scale is mostly gaps. */
const MIN_BUSY_SHARE = 0.3

function Legend({ history, activity: { lanes, transfers } }: { history: History; activity: Activity }): ReactElement {
  const phases = new Set(history.recording.ops.phase)
  const keys = {
    forward: phases.has(Phase.Forward),
    derivative: phases.has(Phase.Backward) || phases.has(Phase.Tangent),
    update: phases.has(Phase.Update),
    failed: lanes.some(({ bars }) => bars.some(({ outcome }) => outcome === Outcome.failed)),
    'in the queue': lanes.some(({ longestWait }) => longestWait > 0),
    copy: transfers.some(({ kind }) => kind !== 'implicit'),
    'implicit copy': transfers.some(({ kind }) => kind === 'implicit'),
  }
  return (
    <ul className="devices-legend" aria-label="Legend">
      {Object.entries(keys).map(
        ([key, isUsed]) =>
          isUsed && (
            <li key={key} data-key={key}>
              {key}
            </li>
          ),
      )}
    </ul>
  )
}

function OverTime({ shown, activity }: { shown: Shown; activity: Activity }): ReactElement {
  const [chosen, setChosen] = useState<string>()
  const isBusy = activity.lanes.some(({ busy }) => busy >= MIN_BUSY_SHARE * activity.duration)
  const spacing = isTimed(activity.lanes) ? (chosen ?? (isBusy ? 'time' : 'order')) : 'order'
  const scale = useMemo(() => (spacing === 'time' ? linearScale : evenScale)(activity), [spacing, activity])
  return (
    <>
      <header>
        <Legend history={shown.history} activity={activity} />
        <select
          className="select"
          aria-label="Spacing"
          disabled={!isTimed(activity.lanes)}
          value={spacing}
          onChange={({ target }) => setChosen(target.value)}
        >
          <option value="time">Spacing: time</option>
          <option value="order">Spacing: order</option>
        </select>
      </header>
      <Lanes key={spacing} shown={shown} activity={activity} scale={scale} />
    </>
  )
}

/** Where the ops of the recording ran, and what the devices hold. Workers are listed even before any op has run. */
export function DevicesView({ shown }: { shown: Shown | undefined }): ReactElement {
  const live = use(LivePartsContext)
  const history = shown?.history
  const recording = history?.recording
  const activity = useMemo(() => recording && activityOf(recording), [recording])
  const lanes = activity?.lanes ?? []
  return (
    <div className="devices">
      {shown && activity && lanes.some(({ bars }) => bars.length > 0) ? (
        <OverTime shown={shown} activity={activity} />
      ) : (
        <div className="tape-empty">
          <h2>No op has run here yet</h2>
          <p>Each device gets a lane, with its ops over time and the copies between devices.</p>
          <pre>{"const x = tf.ones([256, 256])\ntf.device('CPU:1', () => x.matMul(x)).sum()"}</pre>
        </div>
      )}
      <div className="devices-tables">
        {live ? (
          <live.WithTensors>{(tensors) => <DeviceTable lanes={lanes} live={tensors} />}</live.WithTensors>
        ) : (
          <DeviceTable lanes={lanes} />
        )}
        {history && activity && <CopyTable history={history} transfers={activity.transfers} />}
      </div>
    </div>
  )
}
