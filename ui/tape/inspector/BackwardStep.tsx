import { Fragment, type ReactElement, useMemo } from 'react'
import { declaredInput, listAt, NONE } from '../../../shared/recording/format.ts'
import { formatShape, sameShape, type Shape, sizeOf, stridesOf } from '../../../shared/shape.ts'
import { formatNumber, formatSize } from '../format.ts'
import type { Shown } from '../state/store.ts'
import { Formula } from './Formula.tsx'
import { LeavingElement } from './LeavingElement.tsx'
import { asOperand, derivativeToTex, fillForOp, numberToTex, targetName, valueToTex } from './tex.ts'
import { broadcastIndex, useAnswer, useElement } from './use-elements.ts'
import { ValueLink } from './ValueLink.tsx'

const MAX_INPUTS = 6
const MAX_OPS = 12

export interface StepProps {
  readonly shown: Shown
  readonly op: number
  /** The output in question. */
  readonly value: number
  /** The element of the output that the user picked. */
  readonly element: readonly number[]
}

function summedAxes(from: Shape, to: Shape): string {
  const axes = [...from.keys()].filter((axis) => from[axis] !== to[axis - from.length + to.length])
  return `${axes.length === 1 ? 'axis' : 'axes'} ${axes.join(', ')}`
}

function subscript(index: readonly number[]): string {
  return index.length === 0 ? '' : formatShape(index)
}

/** The local derivative's formula with the picked element's numbers in it. Elementwise ops have at most three inputs. */
function LocalFormula({ shown, op, value, element, template }: StepProps & { template: string }): ReactElement {
  const inputs = shown.history.inputsOf(op)
  const numbers = [
    useElement(shown, inputs[0] ?? NONE, element),
    useElement(shown, inputs[1] ?? NONE, element),
    useElement(shown, inputs[2] ?? NONE, element),
  ]
  const output = numberToTex(useElement(shown, value, element))
  const input = (_: number, position: number): string => numberToTex(numbers[position])
  return <Formula tex={fillForOp(shown.history, op, template, { input, output })} />
}

/** What left over what arrived. Where that says nothing, as in 0 × Inf, a running kernel works it out. */
function useLocalDerivative(
  { shown, op, value, element }: StepProps,
  input: number,
  arrives: number | undefined,
  leaves: number | undefined,
): number | undefined {
  const { history, info } = shown
  const isKnown = arrives !== undefined && leaves !== undefined
  const ratio = isKnown && Number.isFinite(arrives) ? leaves / arrives : NaN
  const position = stridesOf(history.shapeOf(value)).reduce(
    (sum, stride, axis) => sum + stride * (element[axis] ?? 0),
    0,
  )
  const request = { type: 'slope' as const, recording: info.id, step: history.stepOf[op], input, position }
  const answer = useAnswer(shown, isKnown && !Number.isFinite(ratio) ? request : undefined)
  return typeof answer === 'object' ? answer.slope : Number.isNaN(ratio) ? undefined : ratio
}

/** What the step sends to one input. For an elementwise op it follows one element, and otherwise whole tensors. */
function Leaving({ contribution, ...props }: StepProps & { contribution: number }): ReactElement {
  const { shown, op, value, element } = props
  const { history, summaries } = shown
  const { contributions, steps } = history.recording
  const [position, raw, sent] = [contributions.input, contributions.raw, contributions.value].map(
    (it) => it[contribution],
  )
  const [type, inputs] = [history.typeOfOp(op), history.inputsOf(op)]
  const declared = declaredInput(type, position, inputs.length)
  const [rule, local] = [type.formula?.backward[declared], type.formula?.local?.[declared]]
  const cotangents = listAt(steps.cotangents, history.stepOf[op])
  const cotangent = cotangents[history.outputsOf(op).indexOf(value)] ?? NONE

  const isOneNumber = sizeOf(history.shapeOf(value)) === 1 && sizeOf(history.shapeOf(raw)) === 1
  const isByElement = isOneNumber || (local != null && sameShape(history.shapeOf(raw), history.shapeOf(value)))
  const isSummed = !sameShape(history.shapeOf(raw), history.shapeOf(sent))
  const arrives = useElement(shown, isByElement ? cotangent : NONE, element)
  const leaves = useElement(shown, isByElement ? raw : NONE, element)
  const summed = useElement(shown, isByElement && isSummed ? sent : NONE, element)
  const factor = useLocalDerivative(props, position, arrives, leaves)
  const number = (one: number | undefined, of: number): string =>
    one === undefined ? formatSize(summaries.get(of)) : formatNumber(one)
  const label = (of: number, index: readonly number[]): string =>
    isOneNumber
      ? `∂${targetName(history)}/∂${history.nameOf(of)}`
      : `∂${history.nameOf(of)}${isByElement ? subscript(index) : ''}`

  const filling = {
    input: (input: number) => valueToTex(shown, input),
    output: valueToTex(shown, value),
    gradient: derivativeToTex(history, valueToTex(shown, value)),
    member: position,
  }
  const operand = asOperand(history, op, position, valueToTex(shown, inputs[position]))
  // An input with other uses gets a part of its gradient from here, and not the whole.
  const relation = history.arrivalsAt(history.originalOf(inputs[position])).length > 1 ? '\\mathrel{+}=' : '='
  return (
    <div className="inspector-rule" role="group" aria-label={`To ${history.nameOf(inputs[position])}`}>
      {rule != null && (
        <p className="inspector-formula">
          <Formula tex={`${derivativeToTex(history, operand)} ${relation} ${fillForOp(history, op, rule, filling)}`} />
        </p>
      )}
      <table className="inspector-sum">
        <tbody>
          {cotangent !== NONE && (
            <tr>
              <th>arrives</th>
              <td>{label(value, element)}</td>
              <td className="is-gradient">{number(arrives, cotangent)}</td>
            </tr>
          )}
          {isByElement && cotangents.length === 1 && (
            <tr>
              <th>× local</th>
              <td>{local != null && <LocalFormula {...props} template={local} />}</td>
              <td>{factor === undefined ? '' : formatNumber(factor)}</td>
            </tr>
          )}
          <tr className="is-result">
            <th>= leaves</th>
            <td>{isSummed ? 'before the sum' : label(inputs[position], element)}</td>
            <td className="is-gradient">{number(leaves, raw)}</td>
          </tr>
          {isSummed && (
            <tr>
              <th>Σ {summedAxes(history.shapeOf(raw), history.shapeOf(sent))}</th>
              <td>{label(inputs[position], broadcastIndex(element, history.shapeOf(sent)))}</td>
              <td className="is-gradient">{number(summed, sent)}</td>
            </tr>
          )}
          {!isByElement && sizeOf(history.shapeOf(sent)) > 1 && (
            <LeavingElement {...props} position={position} cotangent={cotangent} sent={sent} />
          )}
        </tbody>
      </table>
    </div>
  )
}

/** The chain rule at one op, with the numbers that the backward pass really had. */
export function BackwardStep(props: StepProps): ReactElement {
  const { history } = props.shown
  const { steps, ops } = history.recording
  const step = history.stepOf[props.op]
  const contributions = [...listAt(steps.contributions, step)]
  const ran = useMemo(() => {
    const found: number[] = []
    for (let op = ops.step.indexOf(step); op >= 0; op = ops.step.indexOf(step, op + 1)) found.push(op)
    return found
  }, [ops, step])
  return (
    <>
      {contributions.slice(0, MAX_INPUTS).map((contribution) => (
        <Leaving key={contribution} {...props} contribution={contribution} />
      ))}
      {contributions.length > MAX_INPUTS && <p>And likewise for {contributions.length - MAX_INPUTS} more inputs.</p>}
      {contributions.length === 0 && <p>No gradient leaves this op.</p>}
      <p>
        {ran.length === 0 ? 'No op had to run for this step.' : 'Ops that ran for this step: '}
        {ran.slice(0, MAX_OPS).map((op, index) => (
          <Fragment key={op}>
            {index > 0 && ', '}
            <ValueLink history={history} value={history.outputsOf(op)[0]} label={history.typeOfOp(op).name} />
          </Fragment>
        ))}
        {ran.length > MAX_OPS && ` and ${ran.length - MAX_OPS} more`}
      </p>
    </>
  )
}
