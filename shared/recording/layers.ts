import { NONE, Phase } from './format.ts'
import type { History } from './history.ts'

/** The outputs at which an activation passes back little or no gradient: those at most `low` or at least `high`. */
export interface FlatRegion {
  readonly word: 'dead' | 'saturated'
  readonly low: number
  readonly high: number
}

/** A value that stands for one layer of a model. */
export interface Layer {
  readonly name: string
  readonly value: number
  /** The value that holds its gradient, or NONE. */
  readonly gradient: number
  readonly flat: FlatRegion | undefined
}

const NO_LIMIT = Number.MAX_VALUE
const SELU_FLOOR = -1.7580993408473766

/** Smooth activations count as saturated where their slope is under about 2% of its greatest. */
const ACTIVATIONS: ReadonlyMap<string, FlatRegion | undefined> = new Map<string, FlatRegion | undefined>([
  ['Relu', { word: 'dead', low: 0, high: NO_LIMIT }],
  ['Relu6', { word: 'dead', low: 0, high: 6 }],
  ['Tanh', { word: 'saturated', low: -0.99, high: 0.99 }],
  ['Sigmoid', { word: 'saturated', low: 0.005, high: 0.995 }],
  ['Softsign', { word: 'saturated', low: -0.86, high: 0.86 }],
  ['Elu', { word: 'saturated', low: -0.98, high: NO_LIMIT }],
  ['Selu', { word: 'saturated', low: 0.98 * SELU_FLOOR, high: NO_LIMIT }],
  ['Softplus', { word: 'saturated', low: 0.02, high: NO_LIMIT }],
  ['LeakyRelu', undefined],
])
const REARRANGING = new Set(['Identity', 'Copy', 'Cast', 'Reshape', 'Transpose'])
const WEIGHTED = /MatMul|Conv\d|Einsum/

/** A layer's default name says its kind twice, as in `dense_Dense1/kernel`. This leaves out the first. */
export function briefName(name: string): string {
  return name.replace(/^([a-z\d_]+)_(?=([A-Z]\w*))/, (prefix: string, kind: string, rest: string) =>
    rest.toLowerCase().startsWith(kind.replaceAll('_', '')) ? '' : prefix,
  )
}

/**
 * The layers of a forward pass in order: each activation's output, and the output of each product with a variable that
 * no activation follows before the next such product.
 */
export function layersOf(history: History): Layer[] {
  const { ops, values, scopes } = history.recording
  const isWeight = (value: number): boolean => {
    while (value !== NONE && values.variable[value] === NONE) {
      const op = values.producer[value]
      value = op !== NONE && REARRANGING.has(history.typeOfOp(op).name) ? history.inputsOf(op)[0] : NONE
    }
    return value !== NONE
  }
  const chosen: number[] = []
  let isProductLast = false
  for (let op = 0; op < ops.type.length; op++) {
    if (ops.phase[op] !== Phase.Forward || (history.pass !== undefined && history.stepOf[op] === NONE)) continue
    const { name } = history.typeOfOp(op)
    const isActivation = ACTIVATIONS.has(name)
    if (!isActivation && !(WEIGHTED.test(name) && history.inputsOf(op).some(isWeight))) continue
    if (isActivation && isProductLast) chosen.pop()
    isProductLast = !isActivation
    chosen.push(op)
  }
  const seen = new Map<string, number>()
  return chosen.map((op) => {
    const [value] = history.outputsOf(op)
    const type = history.typeOfOp(op).name
    const label = history.givenName(value) ?? scopes[ops.scope[op]]?.name
    const base = label === undefined ? type : `${briefName(label)} · ${type}`
    seen.set(base, (seen.get(base) ?? 0) + 1)
    const name = seen.get(base) === 1 ? base : `${base} ${seen.get(base)}`
    return { name, value, gradient: history.gradientOf(value).value, flat: ACTIVATIONS.get(type) }
  })
}
