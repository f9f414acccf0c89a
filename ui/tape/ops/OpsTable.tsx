import { useVirtualizer } from '@tanstack/react-virtual'
import { type KeyboardEvent, type ReactElement, useEffect, useMemo, useRef } from 'react'
import { NONE, Phase } from '../../../shared/recording/format.ts'
import { explainPlacement, isPlacementOfNote, reasonWord } from '../../../shared/recording/placement.ts'
import { isAllFinite } from '../../../shared/recording/summary.ts'
import { formatGradient, formatValue } from '../format.ts'
import { select, type Shown, useTape } from '../state/store.ts'
import './ops.css'

const COLUMNS = ['#', 'Name', 'Op', 'Shape', 'Value', 'Gradient', 'Device', 'Why', 'Line', 'Pass']
const ROW_HEIGHT = 26
/** Up to this many rows are all in the page, where the browser's own search and a screen reader find them. */
const MAX_PLAIN_ROWS = 150
const PHASE_NAMES = ['forward', 'backward', 'tangent', 'update']
const KEY_MOVES: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
}

function Row(props: { shown: Shown; op: number; isSelected: boolean; isSpread: boolean }): ReactElement {
  const { shown, op, isSelected, isSpread } = props
  const time = useTape((state) => state.time)
  const { history, summaries } = shown
  const { ops } = history.recording
  const [value] = history.outputsOf(op)
  const gradient = history.gradientOf(value, time)
  const [summary, gradientSummary] = [summaries.get(value), summaries.get(gradient.value)]
  const moment = ops.phase[op] === Phase.Forward ? history.momentOfOp(op) : history.momentOfStep(ops.step[op])
  const isAhead = time !== Infinity && (moment > time || ops.phase[op] === Phase.Update)
  const name = history.givenName(value)
  const phase = PHASE_NAMES[ops.phase[op]]
  return (
    <tr
      className={`is-${phase}${isAhead ? ' is-ahead' : ''}`}
      aria-rowindex={op + 2}
      aria-selected={isSelected}
      onClick={() => select(value)}
    >
      <td className="is-muted">{op + 1}</td>
      <td className={name === undefined ? 'is-muted' : 'ops-name'} title={name}>
        {name ?? (history.graph.nodeOf[value] !== NONE && history.nameOf(value))}
      </td>
      <td className="ops-op" title={history.typeOfOp(op).name}>
        {history.typeOfOp(op).name}
      </td>
      <td className="is-muted">{history.typeOf(value)}</td>
      <td className={summary && !isAllFinite(summary) ? 'is-bad' : undefined}>{formatValue(summary)}</td>
      <td className={gradientSummary && !isAllFinite(gradientSummary) ? 'is-bad' : 'is-gradient'}>
        {formatGradient(gradient, gradientSummary)}
      </td>
      <td className="is-muted" title={explainPlacement(history.recording, op)}>
        {history.deviceOf(value)}
      </td>
      {isSpread && (
        <td className="ops-reason" title={explainPlacement(history.recording, op)}>
          {reasonWord(history.recording, op)}
        </td>
      )}
      <td className="is-muted">{history.siteOf(value)?.line}</td>
      <td className="ops-phase">{phase}</td>
    </tr>
  )
}

/** Every op that ran, in order, with those of the backward pass and the update. */
export function OpsTable({ shown }: { shown: Shown }): ReactElement {
  const { history } = shown
  const count = history.recording.ops.type.length
  const selectedOp = useTape(({ selected }) => (selected === NONE ? NONE : history.recording.values.producer[selected]))
  const isSpread = useMemo(() => isPlacementOfNote(history.recording), [history.recording])
  const scroller = useRef<HTMLDivElement>(null)
  // oxlint-disable-next-line react/incompatible-library -- the React Compiler is not in use
  const virtualizer = useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: count <= MAX_PLAIN_ROWS ? count : 12,
    paddingStart: ROW_HEIGHT,
    scrollPaddingStart: ROW_HEIGHT,
  })
  useEffect(() => {
    if (selectedOp !== NONE) virtualizer.scrollToIndex(selectedOp)
  }, [selectedOp, virtualizer])

  const onKeyDown = (event: KeyboardEvent): void => {
    if (!(event.key in KEY_MOVES)) return
    event.preventDefault()
    select(history.outputsOf(Math.max(0, Math.min(count - 1, selectedOp + KEY_MOVES[event.key])))[0])
  }
  if (count === 0) return <p className="tape-empty">This recording made tensors but ran no op.</p>
  const rows = virtualizer.getVirtualItems()
  const padding = {
    paddingTop: (rows[0]?.index ?? 0) * ROW_HEIGHT,
    paddingBottom: (count - 1 - (rows.at(-1)?.index ?? 0)) * ROW_HEIGHT,
  }
  return (
    <div className="ops" ref={scroller} tabIndex={0} onKeyDown={onKeyDown}>
      <div style={padding}>
        <table className={isSpread ? 'is-spread' : undefined} aria-label="Ops" aria-rowcount={count + 1}>
          <thead>
            <tr>
              {COLUMNS.filter((column) => isSpread || column !== 'Why').map((column) => (
                <th key={column} scope="col">
                  {column}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ index }) => (
              <Row key={index} shown={shown} op={index} isSelected={index === selectedOp} isSpread={isSpread} />
            ))}
          </tbody>
        </table>
      </div>
    </div>
  )
}
