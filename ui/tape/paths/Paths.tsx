import { X } from 'lucide-react'
import { type ReactElement, useMemo } from 'react'
import { NONE } from '../../../shared/recording/format.ts'
import type { History } from '../../../shared/recording/history.ts'
import { sizeOf } from '../../../shared/shape.ts'
import { targetName } from '../inspector/tex.ts'
import { ValueLink } from '../inspector/ValueLink.tsx'
import { type Shown, useTape } from '../state/store.ts'
import { PathList } from './PathList.tsx'
import { canBeSource, lightingOf, pickSource, sourcesOf, useLitSource, usePicked } from './store.ts'
import './paths.css'

const MAX_LISTED_SOURCES = 500
const MAX_LISTED_CUTS = 4
const MAX_UNASKED_NODES = 300
const MAX_UNASKED_ELEMENTS = 20_000

/** Finding shares runs gradient rules again. That is done unasked only if it is quick and no rule is the user's. */
function isHarmless(history: History): boolean {
  const { graph, recording } = history
  if (graph.values.length > MAX_UNASKED_NODES) return false
  if (recording.opTypes.some(({ name, formula }) => !formula || /^(Custom|Recompute)Gradient$/.test(name))) return false
  return graph.values.reduce((sum, value) => sum + sizeOf(history.shapeOf(value)), 0) <= MAX_UNASKED_ELEMENTS
}

/** Where ways to the source are cut, and why the selected value is grey. */
function Reasons({ history, source, isLit }: { history: History; source: number; isLit: boolean }): ReactElement {
  const selected = useTape((state) => history.graph.nodeOf[state.selected] ?? NONE)
  const { cuts, reasonFor } = lightingOf(history, source)
  const listed = [...cuts].slice(0, MAX_LISTED_CUTS)
  const reason = isLit && selected !== NONE && !listed.some(([node]) => node === selected) && reasonFor(selected)
  return (
    <>
      {reason && (
        <p>
          {history.nameOf(history.graph.values[selected])} is grey. {reason.sentence}
        </p>
      )}
      {listed.map(([node, { sentence }]) => (
        <p key={node}>
          Cut at <ValueLink history={history} value={history.graph.values[node]} />. {sentence}
        </p>
      ))}
      {cuts.size > listed.length && <p>And {cuts.size - listed.length} more cuts.</p>}
    </>
  )
}

/** The inspector's section on the paths from the target to one source. */
export function Paths({ shown }: { shown: Shown }): ReactElement | null {
  const { history } = shown
  const sources = useMemo(() => sourcesOf(history), [history])
  const isQuick = useMemo(() => isHarmless(history), [history])
  const picked = usePicked(history)
  const lit = useLitSource(history)
  const selected = useTape((state) => state.selected)
  const isStreaming = useTape(({ hold, runs }) => hold === undefined && runs.some(({ isRunning }) => isRunning))
  if (sources.length === 0) return null
  const unasked = isQuick && !isStreaming ? (lit === NONE ? sources[0] : lit) : NONE
  const source = picked === NONE ? unasked : picked
  // A selected tensor needs the room for its elements.
  if (picked === NONE && selected !== NONE && (source === NONE || sizeOf(history.shapeOf(selected)) > 1)) return null
  const options = new Set([...sources.slice(0, MAX_LISTED_SOURCES), ...(source === NONE ? [] : [source])])
  const isConnected = source !== NONE && history.gradientOf(source).status !== 'unconnected'
  return (
    <section className="paths" aria-label="Paths" data-optional={picked === NONE && selected !== NONE}>
      <h3>
        Paths<span>from {targetName(history)} to</span>
        <select
          className="select"
          aria-label="Source"
          value={source}
          onChange={(event) => pickSource(history, Number(event.target.value))}
        >
          {source === NONE && <option value={NONE}>source…</option>}
          {[...options].map((value) => (
            <option key={value} value={value}>
              {history.nameOf(value)}
            </option>
          ))}
        </select>
        {source !== NONE && source !== lit && (
          <button className="tape-link" onClick={() => pickSource(history, source)}>
            Light up
          </button>
        )}
        {picked !== NONE && (
          <button className="paths-close" aria-label="Stop lighting paths" onClick={() => pickSource(history, NONE)}>
            <X size={14} />
          </button>
        )}
      </h3>
      {source === NONE && (
        <p>Pick a source to light up its paths and see the share of the gradient that each brings.</p>
      )}
      {source !== NONE && !isConnected && <p>No path reaches {history.nameOf(source)}, so its gradient is null.</p>}
      {source !== NONE && <Reasons history={history} source={source} isLit={lit === source} />}
      {isConnected &&
        (isStreaming ? <p>Shares appear when a step is held.</p> : <PathList shown={shown} source={source} />)}
    </section>
  )
}

/** Offers to make the selected value the source. */
export function PathsLead({ history, value }: { history: History; value: number }): ReactElement | null {
  const picked = usePicked(history)
  if (picked === value || !canBeSource(history, value) || history.pass!.targets.includes(value)) return null
  return (
    <button className="tape-link" onClick={() => pickSource(history, value)}>
      Show paths to here
    </button>
  )
}
