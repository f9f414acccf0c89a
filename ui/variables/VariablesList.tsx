import { type ReactNode, useState } from 'react'
import type { LiveTensor } from '../../shared/breakpoints/messages.ts'
import { shortNameOf } from '../../shared/dtype.ts'
import { formatShape } from '../../shared/shape.ts'
import { shortDevice } from '../breakpoints/wording.ts'
import { formatCount, formatMemory } from '../tape/format.ts'
import { inspectTensor } from '../tape/index.ts'
import { useLiveTensors } from './live-tensors.ts'
import './variables.css'

function Row({ row }: { row: LiveTensor }): ReactNode {
  return (
    <tr onClick={() => void inspectTensor(row.tensor)}>
      <td>
        <button title={row.path}>{row.path}</button>
      </td>
      <td className="is-muted">{row.kind}</td>
      <td className="is-code">{shortNameOf(row.dtype) + formatShape(row.shape)}</td>
      <td className="is-code">{shortDevice(row.device)}</td>
      <td className="is-code" title={row.sharesWith && `The same elements as ${row.sharesWith}`}>
        {row.sharesWith !== undefined && <span className="is-muted">shared · </span>}
        {formatMemory(row.bytes)}
      </td>
    </tr>
  )
}

/** The tensors and variables that the notebook's scope keeps alive. */
export function VariablesList(): ReactNode {
  const tensors = useLiveTensors()
  const [filter, setFilter] = useState('')
  const [isBySize, setBySize] = useState(false)
  if (tensors === undefined) return null
  if (tensors.count === 0) {
    return (
      <div className="tape-empty">
        <h2>No tensors are alive</h2>
        <p>Those that cells declare appear here, with the ones inside arrays, objects, models and optimizers.</p>
      </div>
    )
  }
  const rows = tensors.rows.filter(({ path }) => path.toLowerCase().includes(filter.toLowerCase()))
  if (isBySize) rows.sort((a, b) => b.bytes - a.bytes)
  const totals = [
    `${tensors.isPartial ? 'At least ' : ''}${formatCount(tensors.count, 'tensor')}`,
    ...tensors.bytesByDevice.map(({ device, bytes }) => `${formatMemory(bytes)} on ${shortDevice(device)}`),
    ...(tensors.rows.length < tensors.count ? [`the largest ${tensors.rows.length} are listed`] : []),
  ]
  return (
    <div className="variables">
      <header>
        <span>{totals.join(' · ')}</span>
        <input
          className="input"
          type="search"
          aria-label="Filter by name"
          placeholder="Filter by name"
          value={filter}
          onChange={({ target }) => setFilter(target.value)}
        />
      </header>
      <div>
        <table aria-label="Variables">
          <thead>
            <tr>
              <th>Name</th>
              <th>Kind</th>
              <th>Shape</th>
              <th>Device</th>
              <th aria-sort={isBySize ? 'descending' : 'none'}>
                <button title="Sort by memory" onClick={() => setBySize(!isBySize)}>
                  Memory{isBySize && ' ↓'}
                </button>
              </th>
            </tr>
          </thead>
          <tbody>
            {rows.map((row, index) => (
              <Row key={index} row={row} />
            ))}
          </tbody>
        </table>
      </div>
    </div>
  )
}
