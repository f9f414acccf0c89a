import { type ReactElement, useMemo } from 'react'
import { EdgeKind } from '../../../shared/recording/graph.ts'
import { EdgeLight } from '../../../shared/recording/lighting.ts'
import { formatNumber } from '../format.ts'
import { RAMP } from './colouring.ts'
import type { Scene } from './scene.ts'

/** Lists only the kinds of edge that the graph has, and what the colours mean. */
export function Legend({ scene: { history, span, colouring, lighting } }: { scene: Scene }): ReactElement {
  const kinds = useMemo(() => Object.values(EdgeKind).filter((it) => history.graph.edges.kind.includes(it)), [history])
  const isGapLit = lighting?.edges.includes(EdgeLight.Cut) ?? false
  const widths = span && ` (width: ${formatNumber(span.low, 2)} to ${formatNumber(span.high, 2)}, log scale)`
  return (
    <ul className="graph-legend" aria-label="Legend">
      {kinds.includes(EdgeKind.Operand) && <li>value</li>}
      {kinds.includes(EdgeKind.Copied) && <li className="is-copied">copied between devices</li>}
      {kinds.includes(EdgeKind.Assigned) && <li className="is-assigned">assigned</li>}
      {history.recording.tangents.op.length > 0 && <li className="is-tangent">value and tangent (d)</li>}
      {history.pass && <li className="is-backward">gradient{isGapLit ? '' : widths}</li>}
      {(isGapLit || kinds.includes(EdgeKind.Missing)) && <li className="is-missing">the path it would have had</li>}
      {colouring?.ramp && (
        <li className="is-colour">
          {colouring.ramp.title}: {colouring.ramp.low}
          <i className="is-ramp" style={{ background: `linear-gradient(to right, ${RAMP.join()})` }} />
          {colouring.ramp.high}
        </li>
      )}
      {[...(colouring?.categories ?? [])].map(([name, background]) => (
        <li key={name} className="is-colour">
          <i style={{ background }} />
          {name}
        </li>
      ))}
    </ul>
  )
}
