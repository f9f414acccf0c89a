import type { ReactElement } from 'react'
import { declaredInput, NONE } from '../../../shared/recording/format.ts'
import { sizeOf } from '../../../shared/shape.ts'
import { formatSize, formatValue } from '../format.ts'
import type { StepProps } from './BackwardStep.tsx'
import { Formula } from './Formula.tsx'
import { TangentElement } from './TangentElement.tsx'
import { fillForOp, valueToTex } from './tex.ts'
import { ValueLink } from './ValueLink.tsx'

const MAX_INPUTS = 8

/** What an op computed and from what. In forward mode, also how it carried the tangents. */
export function ForwardStep(props: StepProps): ReactElement {
  const { shown, op, value } = props
  const { history, summaries } = shown
  const type = history.typeOfOp(op)
  const inputs = history.inputsOf(op)
  const positions = [...inputs.keys()].filter((position) => inputs[position] !== NONE)
  const hasTangent = history.tangentOf(value) !== NONE
  const tangent = (of: number): string => (history.tangentOf(of) === NONE ? '0' : `\\mathrm{d}${valueToTex(shown, of)}`)
  const filling = { input: (input: number) => valueToTex(shown, input), output: valueToTex(shown, value), tangent }
  const cells = (of: number): ReactElement => (
    <>
      <td className="is-muted">{history.typeOf(of)}</td>
      <td>{formatValue(summaries.get(of))}</td>
      {hasTangent && <td className="is-tangent">d {formatSize(summaries.get(history.tangentOf(of))) || '0'}</td>}
    </>
  )
  // The formula of an op with several outputs is that of the first.
  const formula = history.outputsOf(op)[0] === value ? type.formula : undefined
  return (
    <div className="inspector-rule">
      {formula && (
        <p className="inspector-formula">
          <Formula tex={`${filling.output} = ${fillForOp(history, op, formula.forward, filling)}`} />
        </p>
      )}
      {formula && hasTangent && (
        <p className="inspector-formula">
          <Formula tex={`${tangent(value)} = ${fillForOp(history, op, formula.tangent, filling)}`} />
        </p>
      )}
      {hasTangent && sizeOf(history.shapeOf(value)) > 0 && <TangentElement {...props} />}
      <table className="inspector-sum" aria-label="Inputs and result">
        <tbody>
          {positions.slice(0, MAX_INPUTS).map((position) => (
            <tr key={position}>
              <th title={`The input ${type.inputs[declaredInput(type, position, inputs.length)]}`}>
                <ValueLink history={history} value={inputs[position]} />
              </th>
              {cells(inputs[position])}
            </tr>
          ))}
          {positions.length > MAX_INPUTS && (
            <tr>
              <th colSpan={3}>and {positions.length - MAX_INPUTS} more</th>
            </tr>
          )}
          <tr className={positions.length > 0 ? 'is-result' : undefined}>
            <th>{history.nameOf(value)}</th>
            {cells(value)}
          </tr>
        </tbody>
      </table>
    </div>
  )
}
