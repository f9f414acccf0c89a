import type { ReactElement } from 'react'
import type { History } from '../../../shared/recording/history.ts'
import { formatMemory } from '../format.ts'
import { select } from '../state/store.ts'
import type { Transfer } from './activity.ts'

const MAX_ROWS = 50

interface Route {
  readonly first: Transfer
  readonly value: number
  count: number
  bytes: number
}

/** Copies of one kind between two devices from one line, the heaviest first. */
function routesOf(history: History, transfers: readonly Transfer[]): Route[] {
  const routes = new Map<string, Route>()
  for (const transfer of transfers) {
    const [value] = history.outputsOf(transfer.bar.op)
    const site = history.siteOf(value)
    const key = [transfer.from.name, transfer.bar.lane.name, transfer.kind, site?.line, site?.source].join(' ')
    const route = routes.get(key) ?? { first: transfer, value, count: 0, bytes: 0 }
    route.count++
    route.bytes += transfer.bytes
    routes.set(key, route)
  }
  return [...routes.values()].sort((a, b) => b.bytes - a.bytes)
}

export function CopyTable(props: { history: History; transfers: readonly Transfer[] }): ReactElement | null {
  const { history, transfers } = props
  const routes = routesOf(history, transfers)
  if (routes.length === 0) return null
  return (
    <table className="devices-table" aria-label="Copies">
      <thead>
        <tr>
          <th>Copies</th>
          <th>Kind</th>
          <th className="is-number">Line</th>
          <th className="is-number">Times</th>
          <th className="is-number">Size</th>
        </tr>
      </thead>
      <tbody>
        {routes.slice(0, MAX_ROWS).map(({ first: { from, bar, kind }, value, count, bytes }, index) => (
          <tr key={index}>
            <th scope="row">
              <button onClick={() => select(value)}>
                {from.name} → {bar.lane.name}
              </button>
            </th>
            <td className={kind === 'gradient' ? 'is-gradient' : undefined}>{kind}</td>
            <td className="is-number">{history.siteOf(value)?.line}</td>
            <td className="is-number">{count.toLocaleString('en-US')}</td>
            <td className="is-number">{formatMemory(bytes)}</td>
          </tr>
        ))}
        {routes.length > MAX_ROWS && (
          <tr>
            <td colSpan={5}>and {routes.length - MAX_ROWS} lighter ones</td>
          </tr>
        )}
      </tbody>
    </table>
  )
}
