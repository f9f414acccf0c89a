import { fillFormula } from '../../../shared/formula.ts'
import { declaredInput, NONE } from '../../../shared/recording/format.ts'
import type { History } from '../../../shared/recording/history.ts'
import { formatNumber } from '../format.ts'
import type { Shown } from '../state/store.ts'

const TEXT_ESCAPES: Record<string, string> = {
  '\\': '\\textbackslash{}',
  '^': '\\textasciicircum{}',
  '~': '\\textasciitilde{}',
}

export function textToTex(text: string): string {
  return `\\text{${text.replace(/[\\^~#$%&_{}]/g, (special) => TEXT_ESCAPES[special] ?? `\\${special}`)}}`
}

/** One letter is set in italics, with any digits after it as a subscript. Other names stay the text that they are. */
export function nameToTex(name: string): string {
  if (name.startsWith('∂')) return `\\partial ${nameToTex(name.slice(1))}`
  const [, letter, digits] = /^([A-Za-z])(\d*)$/.exec(name) ?? []
  if (letter === undefined) return textToTex(name)
  return digits === '' ? letter : `${letter}_{${digits}}`
}

/** A number that can stand anywhere in a formula, in brackets if it has a sign or an exponent. */
export function numberToTex(value: number | undefined): string {
  if (value === undefined) return '\\cdots'
  const text = formatNumber(value, 5)
  const tex = text
    .replace('Inf', '\\infty')
    .replace('NaN', '\\text{NaN}')
    .replace(/e(-?\d+)$/, '{\\times}10^{$1}')
  return /^-|e/.test(text) ? `(${tex})` : tex
}

/** A value's name, or for a number literal the number. */
export function valueToTex({ history, summaries }: Shown, value: number): string {
  const isLiteral = history.makerOf(value) === 'Number' && history.graph.nodeOf[value] === NONE
  return isLiteral ? numberToTex(summaries.get(value)?.first) : nameToTex(history.nameOf(value))
}

export function targetName(history: History): string {
  return history.pass?.targets.length === 1 ? history.nameOf(history.pass.targets[0]) : 'targets'
}

const TRANSPOSE_ATTRS = [
  ['transpose_a', 'adj_x'],
  ['transpose_b', 'adj_y'],
]

/** The formulas of matrix products speak of each operand as it enters the product, which may be transposed. */
export function asOperand({ recording }: History, op: number, position: number, tex: string): string {
  const attrs = recording.attrs[recording.ops.attrs[op]]
  return TRANSPOSE_ATTRS[position]?.some((name) => attrs[name] === true) ? `{${tex}}^\\top` : tex
}

/** The derivative of the pass's target by something that is given as TeX. */
export function derivativeToTex(history: History, by: string): string {
  return `\\frac{\\partial ${nameToTex(targetName(history))}}{\\partial ${by}}`
}

export interface Filling {
  readonly input: (value: number, position: number) => string
  readonly output: string
  readonly gradient?: string
  readonly tangent?: (value: number, position: number) => string
  /** The member that a list input's placeholder stands for. Without it, the placeholder stands for them all. */
  readonly member?: number
}

const MAX_LISTED_MEMBERS = 4

/** One of an op's formulas, with its placeholders filled in. */
export function fillForOp(history: History, op: number, template: string, filling: Filling): string {
  const type = history.typeOfOp(op)
  const inputs = history.inputsOf(op)
  const attrs = history.recording.attrs[history.recording.ops.attrs[op]]
  const attrToTex = (name: string): string => {
    const attr = attrs[name]
    if (typeof attr === 'number') return numberToTex(attr)
    return textToTex(typeof attr === 'object' ? `[${attr.join(', ')}]` : String(attr ?? name))
  }
  const filled = fillFormula(template, (placeholder) => {
    if (placeholder.kind === 'attr') return attrToTex(placeholder.name)
    if (!('index' in placeholder)) return placeholder.kind === 'output' ? filling.output : (filling.gradient ?? 'g')
    let positions = [...inputs.keys()].filter((it) => declaredInput(type, it, inputs.length) === placeholder.index)
    if (positions.includes(filling.member ?? NONE)) positions = [filling.member!]
    const listed = positions.slice(0, MAX_LISTED_MEMBERS).map((position) => {
      if (inputs[position] === NONE) return attrToTex(type.inputs[placeholder.index])
      const fill = placeholder.kind === 'tangent' ? filling.tangent : filling.input
      return asOperand(history, op, position, fill?.(inputs[position], position) ?? '0')
    })
    return [...listed, ...(positions.length > listed.length ? ['\\ldots'] : [])].join(', ')
  })
  // The transpose of a transposed operand is the operand.
  return filled.replaceAll('^\\top}^\\top', '}')
}
