import { type ReactElement, useEffect, useMemo, useState } from 'react'
import type { Part, Path, PathShares } from '../../../shared/recording/paths.ts'
import { sizeOf } from '../../../shared/shape.ts'
import { formatNumber } from '../format.ts'
import { ask, reasonOf } from '../state/source.ts'
import type { Shown } from '../state/store.ts'
import { pickSource, usePaths } from './store.ts'
import { describeRoutes, formatPathCount, formatShare } from './text.ts'

/** With every path listed, a remainder this small next to the largest is rounding. */
const ROUNDING = 1e-4
/** With more characters than this, a path's figures go under its route. */
const MAX_LINE = 38

/** The shares, or why there are none, or undefined until the answer comes. */
function useShares({ source: tape, history }: Shown, source: number): PathShares | string | undefined {
  const [answer, setAnswer] = useState<{ history: unknown; source: number; result: PathShares | string }>()
  useEffect(() => {
    let isWanted = true
    void ask(tape, { type: 'paths', recording: history.recording.id, pass: history.passIndex, source })
      .then(({ shares }) => shares, reasonOf)
      .then((result) => isWanted && setAnswer({ history, source, result }))
    return () => void (isWanted = false)
  }, [tape, history, source])
  return answer?.history === history && answer.source === source ? answer.result : undefined
}

function List({
  shown: { history },
  source,
  shares,
}: {
  shown: Shown
  source: number
  shares: PathShares
}): ReactElement {
  const { paths, remainder, total, count, isExhaustive } = shares
  const singled = usePaths((state) => state.singled?.path)
  const routes = useMemo(() => describeRoutes(history, paths), [history, paths])
  const amountOf = (amount: number): string =>
    `${sizeOf(history.shapeOf(source)) > 1 ? 'rms ' : ''}${formatNumber(amount)}`
  const figures = ({ amount, share }: Part): string =>
    [amountOf(amount), formatShare(share)].filter(Boolean).join(' · ')
  const hasShares = !Number.isNaN(remainder.share)
  const weightOf = ({ amount, share }: Part): number => (hasShares ? share : amount)
  const longest = Math.max(hasShares ? 1 : 0, ...paths.map((path) => Math.abs(weightOf(path))).filter(Number.isFinite))
  const others = count - paths.length
  const isUnexplained = Math.abs(remainder.amount) > ROUNDING * Math.max(...paths.map(({ amount }) => Math.abs(amount)))
  const toggle = (path: Path): void => {
    pickSource(history, source)
    if (path !== singled) usePaths.setState({ singled: { history, source, path } })
  }
  return (
    <>
      <ol
        className="paths-list"
        data-stacked={routes.some((route, at) => route.length + figures(paths[at]).length > MAX_LINE)}
      >
        {paths.map((path, at) => (
          <li key={at}>
            <button aria-pressed={path === singled} title="Light this path alone" onClick={() => toggle(path)}>
              <span className="paths-route">{routes[at]}</span>
              <b>{figures(path)}</b>
              <span
                className="paths-bar"
                data-cancels={weightOf(path) < 0}
                style={{ width: `${Math.min(100, (100 * Math.abs(weightOf(path))) / longest || 0)}%` }}
              />
            </button>
          </li>
        ))}
      </ol>
      {hasShares && paths.some(({ share }) => share < 0) && (
        <p>A path with a negative share cancels part of the others.</p>
      )}
      {!hasShares && <p>{total === 0 ? 'The gradient is 0' : 'The gradient is not finite'}, so it has no shares.</p>}
      {!isExhaustive && <p>These are the strongest paths that a search found. Each share is exact.</p>}
      {others === 0 && isUnexplained && (
        <p>The remainder comes from rounding, or from a custom gradient that is not linear.</p>
      )}
      <dl className="paths-sum">
        {(others > 0 || isUnexplained) && (
          <div>
            <dt>{others > 0 ? 'The others' : 'Remainder'}</dt>
            <dd>{figures(remainder)}</dd>
          </div>
        )}
        <div title={Number.isSafeInteger(count) ? count.toLocaleString('en-US') : undefined}>
          <dt>Sum of {formatPathCount(shares)}</dt>
          <dd>{amountOf(total)}</dd>
        </div>
      </dl>
    </>
  )
}

/** The strongest paths to a source that got a gradient, and what the others add. */
export function PathList({ shown, source }: { shown: Shown; source: number }): ReactElement {
  const shares = useShares(shown, source)
  if (typeof shares !== 'object') return <p>{shares ?? 'Following the paths…'}</p>
  return <List shown={shown} source={source} shares={shares} />
}
