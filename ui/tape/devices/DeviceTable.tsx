import type { ReactElement } from 'react'
import type { LiveTensors, WorkerHealth } from '../../../shared/breakpoints/messages.ts'
import { shortDeviceName } from '../../../shared/device-name.ts'
import { formatMemory } from '../format.ts'
import type { Lane } from './activity.ts'
import { formatDuration } from './time-scale.ts'

function Health({ health }: { health: WorkerHealth | undefined }): ReactElement {
  if (health === undefined) return <td />
  return (
    <td className="devices-health" data-state={health.state} title={health.detail}>
      {health.state} <span className="is-muted">{health.address}</span>
    </td>
  )
}

/** The devices of the recording, and in a live notebook also those that hold something or stand for a worker. */
export function DeviceTable({ lanes, live }: { lanes: readonly Lane[]; live?: LiveTensors }): ReactElement | null {
  const held = new Map(live?.bytesByDevice.map(({ device, bytes }) => [device, bytes]))
  const external = new Map(live?.engines?.map((engine) => [engine.device, engine]))
  const devices = [...new Set([...lanes.map(({ device }) => device), ...held.keys(), ...external.keys()])]
  if (devices.length === 0) return null
  const hasWaits = lanes.some(({ longestWait }) => longestWait > 0)
  const hasHealth = [...external.values()].some(({ health }) => health !== undefined)
  return (
    <table className="devices-table" aria-label="Devices">
      <thead>
        <tr>
          <th>Device</th>
          <th className="is-number">Ops</th>
          <th className="is-number">Busy</th>
          {hasWaits && <th className="is-number">Longest wait</th>}
          <th className="is-number" title="The size of the tensors that this recording made there">
            Made
          </th>
          {live && (
            <th className="is-number" title="What the notebook holds there now">
              Held
            </th>
          )}
          {hasHealth && <th>Worker</th>}
        </tr>
      </thead>
      <tbody>
        {devices.map((device) => {
          const lane = lanes.find((it) => it.device === device)
          const engine = external.get(device)
          return (
            <tr key={device}>
              <th scope="row" title={device}>
                {shortDeviceName(device)}
              </th>
              <td className="is-number">{(lane?.bars.length ?? 0).toLocaleString('en-US')}</td>
              <td className="is-number">{lane?.busy ? formatDuration(lane.busy) : '–'}</td>
              {hasWaits && <td className="is-number">{formatDuration(lane?.longestWait ?? 0)}</td>}
              <td className="is-number">{formatMemory(lane?.madeBytes ?? 0)}</td>
              {live && (
                <td className="is-number">
                  {engine?.health?.state === 'lost' ? '–' : formatMemory(engine?.bytesInUse ?? held.get(device) ?? 0)}
                </td>
              )}
              {hasHealth && <Health health={engine?.health} />}
            </tr>
          )
        })}
      </tbody>
    </table>
  )
}
