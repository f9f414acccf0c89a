import { type ReactElement, use, useMemo } from 'react'
import { DTYPES, isFloat } from '../../../shared/dtype.ts'
import { NONE, Origin } from '../../../shared/recording/format.ts'
import type { LocatingRequest } from '../../../shared/recording/messages.ts'
import { isAllFinite } from '../../../shared/recording/summary.ts'
import { LivePartsContext } from '../live-parts.ts'
import { reachesEarlier } from '../navigation.ts'
import { PathsLead } from '../paths/Paths.tsx'
import { current } from '../state/connection.ts'
import type { Shown } from '../state/store.ts'
import { FirstNonFinite } from './FirstNonFinite.tsx'

function Lead({ request, children }: { request: LocatingRequest; children: string }): ReactElement {
  return (
    <button className="tape-link" onClick={() => void current.connection?.goTo(request)}>
      {children}
    </button>
  )
}

/** If a value has a NaN or an Inf, says that it starts here, or offers to find where it does. */
function NonFinite({ shown, value, role }: { shown: Shown; value: number; role: string }): ReactElement | null {
  const { history, summaries, info } = shown
  const summary = summaries.get(value)
  if (summary === undefined || isAllFinite(summary)) return null
  const [kind, label] = summary.nans > 0 ? (['nans', 'NaN'] as const) : (['infinities', 'Inf'] as const)
  const { producer, origin, isEarlier } = history.recording.values
  const isClean = (input: number): boolean => input === NONE || summaries.get(input)?.[kind] === 0
  const isOwn =
    producer[value] === NONE
      ? origin[value] !== Origin.Variable && !isEarlier[value]
      : history.inputsOf(producer[value]).every(isClean)
  if (isOwn && role === '') return <span className="is-bad">The {label} starts here.</span>
  return (
    <>
      <Lead request={{ type: 'origin', recording: info.id, value }}>{`Find the ${role}first ${label}`}</Lead>
      {role === '' && <FirstNonFinite shown={shown} value={value} />}
    </>
  )
}

/** Ways to follow the selected value further back than the graph goes. */
export function Leads({ shown, value, time }: { shown: Shown; value: number; time: number }): ReactElement {
  const { history } = shown
  const live = use(LivePartsContext)
  const { isEarlier, tensor, variable, producer, dtype } = history.recording.values
  const made = history.argumentOf(value)
  const hasHistory = useMemo(() => reachesEarlier(history, value), [history, value])
  const isDifferentiable =
    producer[made] !== NONE && isFloat(DTYPES[dtype[value]]) && !history.pass?.targets.includes(value)
  return (
    <div className="inspector-leads">
      <NonFinite shown={shown} value={value} role="" />
      <NonFinite shown={shown} value={history.gradientOf(value, time).value} role="gradient's " />
      {isEarlier[made] === 1 && (
        <Lead request={{ type: 'locate', tensor: tensor[made] }}>
          {`Show where it was ${variable[made] === NONE ? 'made' : 'last set'}`}
        </Lead>
      )}
      {!shown.source.isFile && hasHistory && history.pass === undefined && isEarlier[made] === 0 && (
        <Lead request={{ type: 'lineage', tensor: tensor[value] }}>Show history across cells</Lead>
      )}
      <PathsLead history={history} value={value} />
      {!shown.source.isFile && isDifferentiable && (
        <Lead request={{ type: 'differentiate', tensor: tensor[value] }}>Differentiate from here</Lead>
      )}
      {live && <live.BreakHere history={history} value={made} />}
    </div>
  )
}
