import { type ReactElement, useState } from 'react'
import { NONE } from '../../../shared/recording/format.ts'
import { formatNumber } from '../format.ts'
import type { StepProps } from './BackwardStep.tsx'
import './elements.css'
import { useElement, useWindow } from './use-elements.ts'

const MAX_TERMS = 3

interface Props extends StepProps {
  readonly position: number
  /** The gradient that arrives, and the one that leaves for the input at `position`. */
  readonly cotangent: number
  readonly sent: number
}

function isTransposed({ shown: { history }, op }: Props, position: number): boolean {
  const { attrs, ops } = history.recording
  return attrs[ops.attrs[op]][position === 0 ? 'transpose_a' : 'transpose_b'] === true
}

/**
 * The first terms of the sum that gives one element of a matrix product's gradient. For y = ab, ∂a[i,k] is the sum over
 * j of ∂y[i,j]·b[k,j], and ∂b[k,j] is the sum over i of ∂y[i,j]·a[i,k].
 */
function ProductTerms({ index, ...props }: Props & { index: readonly number[] }): ReactElement | null {
  const { shown, op, position, cotangent } = props
  const other = shown.history.inputsOf(op)[1 - position]
  const asMultiplied = isTransposed(props, position) ? index.toReversed() : index
  const [outer, inner] = [asMultiplied[position], asMultiplied[1 - position]]
  const line = (isRow: boolean, at: number): [number[], number, number] =>
    isRow ? [[at, 0], 1, MAX_TERMS] : [[0, at], MAX_TERMS, 1]
  const arriving = useWindow(shown, cotangent, ...line(position === 0, outer))
  const local = useWindow(shown, other, ...line((position === 0) !== isTransposed(props, 1 - position), inner))
  if (typeof arriving !== 'object' || typeof local !== 'object') return null
  const factor = (element: number | bigint): string => formatNumber(element, 3).replace(/^-.*/, '($&)')
  const terms = Array.from(arriving.elements as Float64Array, (it, at) => `${factor(it)}·${factor(local.elements[at])}`)
  const count = shown.history.shapeOf(cotangent)[1 - position]
  return (
    <tr>
      <td
        colSpan={3}
        className="inspector-terms"
        title={`Each term is an element that arrives, times one of ${shown.history.nameOf(other)}`}
      >
        = {terms.join(' + ')}
        {count > terms.length && (
          <span className="is-muted"> + {(count - terms.length).toLocaleString('en-US')} more</span>
        )}
      </td>
    </tr>
  )
}

/** One element of what leaves for an input, for an op whose elements do not pair up one to one. */
export function LeavingElement(props: Props): ReactElement {
  const { shown, op, position, cotangent, sent, element } = props
  const { history } = shown
  const shape = history.shapeOf(sent)
  const isProduct = history.typeOfOp(op).name === 'MatMul' && shape.length === 2 && cotangent !== NONE
  const [typed, setTyped] = useState<readonly (number | undefined)[]>([])
  // Until the user says otherwise, it is an element that the picked one depends on, or else lies nearest to it.
  const inProduct = position === 0 ? [element[0], 0] : [0, element[1]]
  const usual = !isProduct ? element : isTransposed(props, position) ? inProduct.toReversed() : inProduct
  const index = shape.map((size, axis) => Math.max(0, Math.min(size - 1, typed[axis] ?? usual[axis] ?? 0)))
  const number = useElement(shown, sent, index)
  const name = history.nameOf(history.inputsOf(op)[position])
  return (
    <>
      <tr>
        <th>element</th>
        <td>
          ∂{name}[
          {shape.map((size, axis) => (
            <input
              key={axis}
              className="inspector-index"
              type="number"
              aria-label={`Axis ${axis} of ${name}`}
              title={`0 to ${size - 1}`}
              style={{ width: `${String(size - 1).length + 1}ch` }}
              value={index[axis]}
              onFocus={(event) => event.target.select()}
              onChange={(event) => setTyped(index.with(axis, Math.trunc(event.target.valueAsNumber) || 0))}
            />
          ))}
          ]
        </td>
        <td className="is-gradient">{number === undefined ? '' : formatNumber(number)}</td>
      </tr>
      {isProduct && <ProductTerms {...props} index={index} />}
    </>
  )
}
