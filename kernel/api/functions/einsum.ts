import { Einsum } from '../../ops/index.ts'
import { apply } from '../../runtime/dispatch.ts'
import { describeValue } from '../../runtime/errors.ts'
import { type Tensor, typeOf } from '../../runtime/tensor.ts'
import { badArgument, badCall } from '../arguments.ts'
import { type Operand, promote } from '../operands.ts'

const ELLIPSIS = '...'
const TERM = /^[a-zA-Z]*(\.\.\.)?[a-zA-Z]*$/

function labelsOf(term: string): string[] {
  return term.match(/\.\.\.|[a-zA-Z]/g) ?? []
}

/** NumPy's rule: the broadcast axes, and then the letters that appear once, in alphabetical order. */
function impliedOutput(terms: readonly string[]): string {
  const labels = terms.flatMap(labelsOf)
  const single = labels.filter((label) => label !== ELLIPSIS && labels.indexOf(label) === labels.lastIndexOf(label))
  return (labels.includes(ELLIPSIS) ? ELLIPSIS : '') + single.sort().join('')
}

/**
 * Checked here for all operands at once, since the op sees two at a time under an equation that the user did not write.
 */
function checkTerms(equation: string, terms: readonly string[], output: string, operands: readonly Tensor[]): void {
  const fail = (problem: string): Error => badCall('einsum', `in ${describeValue(equation)}, ${problem}.`)
  if (terms.length !== operands.length) throw fail(`there are ${terms.length} terms, but ${operands.length} operands`)
  const sizes = new Map<string, number>()
  terms.forEach((term, index) => {
    const { dims } = operands[index]
    const labels = labelsOf(term)
    const gap = labels.indexOf(ELLIPSIS)
    if (gap < 0 ? labels.length !== dims.length : labels.length > dims.length + 1) {
      throw fail(`"${term}" does not have a letter for each axis of ${typeOf(operands[index])}`)
    }
    labels.forEach((label, position) => {
      if (position === gap) return
      const size = dims[gap >= 0 && position > gap ? position + dims.length - labels.length : position]
      if ((sizes.get(label) ?? size) !== size) throw fail(`"${label}" has size ${sizes.get(label)} and also ${size}`)
      sizes.set(label, size)
    })
  })
  const unknown = labelsOf(output).find((label) => label !== ELLIPSIS && !sizes.has(label))
  if (unknown !== undefined) throw fail(`the result's "${unknown}" is in no operand`)
}

/**
 * Multiplies tensors and sums over the axes whose letters the result lacks, as in `einsum('bij,bjk->bik', a, b)`.
 * `...` stands for batch axes. More than two operands are contracted from left to right.
 */
export function einsum<T extends Tensor = Tensor>(equation: string, ...tensors: Operand[]): T {
  const sides = typeof equation === 'string' ? equation.replace(/\s/g, '').split('->') : []
  const terms = sides[0]?.split(',') ?? []
  if (sides.length === 0 || sides.length > 2 || ![...terms, sides[1] ?? ''].every((term) => TERM.test(term))) {
    throw badArgument('einsum', 'the equation', "letters for axes, as in 'ij,jk->ik'", equation)
  }
  const output = sides[1] ?? impliedOutput(terms)
  const operands = promote('einsum', tensors, Einsum)
  checkTerms(equation, terms, output, operands)
  if (operands.length === 1) return apply(Einsum, operands, { equation: `${terms[0]}->${output}` }) as T

  let [result, term] = [operands[0], terms[0]]
  for (let next = 1; next < operands.length; next++) {
    const needed = labelsOf([...terms.slice(next + 1), output].join())
    const present = [...new Set(labelsOf(`${term},${terms[next]}`))]
    const kept = present.filter((label) => label === ELLIPSIS || needed.includes(label)).join('')
    const target = next === operands.length - 1 ? output : kept
    result = apply(Einsum, [result, operands[next]], { equation: `${term},${terms[next]}->${target}` })
    term = target
  }
  return result as T
}
