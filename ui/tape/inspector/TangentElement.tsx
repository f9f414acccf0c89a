import type { ReactElement } from 'react'
import { NONE } from '../../../shared/recording/format.ts'
import { formatShape } from '../../../shared/shape.ts'
import type { StepProps } from './BackwardStep.tsx'
import { Formula } from './Formula.tsx'
import { fillForOp, numberToTex, textToTex, valueToTex } from './tex.ts'
import { useElement } from './use-elements.ts'

/** The picked element's tangent. For an elementwise op, which has at most three inputs, also the rule with its numbers. */
export function TangentElement({ shown, op, value, element }: StepProps): ReactElement {
  const { history } = shown
  const { formula, listAt } = history.typeOfOp(op)
  const template = formula?.local && listAt < 0 && history.outputsOf(op)[0] === value ? formula.tangent : undefined
  const inputs = [0, 1, 2].map((position) => (template ? (history.inputsOf(op)[position] ?? NONE) : NONE))
  const tangents = inputs.map((input) => history.tangentOf(input))
  const numbers = [
    useElement(shown, inputs[0], element),
    useElement(shown, inputs[1], element),
    useElement(shown, inputs[2], element),
  ]
  const arriving = [
    useElement(shown, tangents[0], element),
    useElement(shown, tangents[1], element),
    useElement(shown, tangents[2], element),
  ]
  const output = numberToTex(useElement(shown, value, element))
  const leaving = numberToTex(useElement(shown, history.tangentOf(value), element)).replace(/^\((.*)\)$/, '$1')
  const filling = {
    output,
    input: (_: number, position: number): string => numberToTex(numbers[position]),
    tangent: (_: number, position: number): string =>
      tangents[position] === NONE ? '0' : numberToTex(arriving[position]),
  }
  const rule = template && fillForOp(history, op, template, filling)
  const name = `\\mathrm{d}${valueToTex(shown, value)}${element.length > 0 ? textToTex(formatShape(element)) : ''}`
  return (
    <p className="is-tangent" role="group" aria-label="Tangent of the element">
      <Formula tex={[name, rule, leaving].filter(Boolean).join(' = ')} />
    </p>
  )
}
