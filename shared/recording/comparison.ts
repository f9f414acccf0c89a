import { NONE } from './format.ts'
import type { History } from './history.ts'
import type { Summary } from './summary.ts'

/** The same place in two tapes, as a value of each. */
export type Pair = readonly [number, number]

/** Two values to compare, and the nodes that they belong to: the values themselves, or those whose gradients they are. */
export interface Counterparts {
  readonly nodes: Pair
  readonly values: Pair
  readonly isGradient: boolean
}

/** Where two graphs stop being alike. A node is NONE in a tape that has ended by then. */
export interface Fork {
  readonly nodes: Pair
  readonly descriptions: readonly [string, string]
}

export interface Alignment {
  /** What the tapes share, in the order of execution: forward up to the fork, and then backward if there is none. */
  readonly counterparts: readonly Counterparts[]
  readonly fork: Fork | undefined
}

/**
 * The ops that the gradient went through, or all in a recording with no backward pass. Others count as inputs, because
 * the first step of a cell holds the making of data that later steps only use.
 */
function opsToCompare({ momentOps, forwardCount, pass, stepOf }: History): number[] {
  return [...momentOps.subarray(0, forwardCount)].filter((op) => pass === undefined || stepOf[op] !== NONE)
}

function describeOp(history: History, op: number | undefined): string {
  if (op === undefined) return 'no more ops'
  const { ops, attrs } = history.recording
  const operands = [...history.inputsOf(op)].filter((input) => input !== NONE).map((input) => history.typeOf(input))
  const settings = Object.entries(attrs[ops.attrs[op]] ?? {}).map(([key, it]) => `${key}: ${JSON.stringify(it)}`)
  return `${history.typeOfOp(op).name}(${[...operands, ...settings].join(', ')})`
}

/** Lines up two tapes op by op. */
export function align(a: History, b: History): Alignment {
  const [leftOps, rightOps] = [opsToCompare(a), opsToCompare(b)]
  const counterparts: Counterparts[] = []
  /** The outputs of the ops so far, by their number in the order of making. */
  const [leftMade, rightMade] = [new Map<number, number>(), new Map<number, number>()]
  const paired = new Set<string>()
  const add = (nodes: Pair, values: Pair, isGradient: boolean): void => {
    const key = `${values.join()} ${isGradient}`
    if (!values.includes(NONE) && !paired.has(key)) counterparts.push({ nodes, values, isGradient })
    paired.add(key)
  }
  for (let index = 0; index < Math.max(leftOps.length, rightOps.length); index++) {
    const [left, right] = [leftOps.at(index), rightOps.at(index)]
    const forked = (descriptions: Fork['descriptions']): Alignment => {
      const nodes: Pair = [
        left === undefined ? NONE : a.outputsOf(left)[0],
        right === undefined ? NONE : b.outputsOf(right)[0],
      ]
      return { counterparts, fork: { nodes, descriptions } }
    }
    const descriptions = [describeOp(a, left), describeOp(b, right)] as const
    if (left === undefined || right === undefined || descriptions[0] !== descriptions[1]) return forked(descriptions)
    const outputs = [...a.outputsOf(left)].map((output, at): Pair => [output, b.outputsOf(right)[at]])
    for (const [position, input] of a.inputsOf(left).entries()) {
      if (input === NONE) continue
      const inputs: Pair = [a.originalOf(input), b.originalOf(b.inputsOf(right)[position])]
      if (leftMade.get(inputs[0]) !== rightMade.get(inputs[1])) {
        return forked([`${descriptions[0]} of ${a.nameOf(inputs[0])}`, `${descriptions[1]} of ${b.nameOf(inputs[1])}`])
      }
      // A number that is written as an operand has no node, and is shown in its op's.
      const isFolded = a.graph.nodeOf[inputs[0]] === NONE || b.graph.nodeOf[inputs[1]] === NONE
      add(isFolded ? outputs[0] : inputs, inputs, false)
    }
    for (const pair of outputs) {
      add(pair, pair, false)
      leftMade.set(pair[0], leftMade.size)
      rightMade.set(pair[1], rightMade.size)
    }
  }
  for (const { nodes, values } of counterparts.slice().reverse()) {
    add(nodes, [a.gradientOf(values[0]).value, b.gradientOf(values[1]).value], true)
  }
  return { counterparts, fork: undefined }
}

const STATISTICS = ['size', 'first', 'min', 'max', 'sum', 'sumOfSquares', 'zeros', 'nans', 'infinities'] as const

/** Kernels add in a fixed order, so equal tensors have exactly equal statistics. */
export function haveSameStatistics(a: Summary, b: Summary): boolean {
  return STATISTICS.every((key) => Object.is(a[key], b[key]))
}
