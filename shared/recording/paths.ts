/** The paths by which one backward pass took the gradient from its targets to a source. */
import { listAt, NONE } from './format.ts'
import type { History } from './history.ts'

/** The most paths that are listed one by one. */
export const MAX_LISTED_PATHS = 8

/** A part of a source's gradient g. */
export interface Part {
  /** The number itself if the source has one element, and otherwise the root mean square. */
  readonly amount: number
  /** ⟨part, g⟩ / ⟨g, g⟩. It is negative for a part that cancels others, and NaN if g is zero or not finite. */
  readonly share: number
}

export interface Path extends Part {
  /** From the target to the source. */
  readonly values: readonly number[]
  /** For each value but the last, which input of its op the path takes. The two paths of `x.mul(x)` differ only here. */
  readonly positions: readonly number[]
}

export interface PathCount {
  /** Exact up to 2^53, and Infinity past the range of a double. */
  readonly count: number
  readonly log10Count: number
}

/** A gradient split by path. The listed paths and the remainder add up to it. */
export interface PathShares extends PathCount {
  /** The strongest first. */
  readonly paths: readonly Path[]
  readonly remainder: Part
  /** The `amount` of the whole gradient. */
  readonly total: number
  /** No path that was left out is stronger than a listed one. Otherwise these are the strongest that a search found. */
  readonly isExhaustive: boolean
}

/** The steps of a pass that lie on paths to one source. */
export interface PathGraph extends PathCount {
  /** In the order of the pass, each with the positions of the inputs that lead on to the source. */
  readonly steps: readonly { readonly step: number; readonly op: number; readonly positions: readonly number[] }[]
  /** For each value, 1 if it is the source or the gradient goes on from it to the source. */
  readonly leadsToSource: Uint8Array
  readonly isSource: (value: number) => boolean
}

/** log10(10^a + 10^b) */
function addLogs(a: number, b: number): number {
  const [low, high] = a < b ? [a, b] : [b, a]
  return low === -Infinity ? high : high + Math.log10(1 + 10 ** (low - high))
}

/** Finds and counts the paths in time linear in the pass, however many there are. */
export function tracePaths(history: History, source: number): PathGraph {
  const { steps, contributions, values } = history.recording
  const variable = values.variable[source]
  const isSource = (value: number): boolean =>
    variable === NONE ? value === source : values.variable[value] === variable
  const counts = new Float64Array(values.origin.length).map((_, value) => Number(isSource(value)))
  const logs = counts.map(Math.log10)
  const onPaths: PathGraph['steps'][number][] = []
  for (let step = steps.op.length - 1; step >= 0; step--) {
    if (steps.pass[step] !== history.passIndex) continue
    const op = steps.op[step]
    const inputs = history.inputsOf(op)
    const positions = Array.from(listAt(steps.contributions, step), (row) => contributions.input[row]).filter(
      (position) => counts[inputs[position]] > 0,
    )
    if (positions.length === 0) continue
    onPaths.push({ step, op, positions })
    for (const output of history.outputsOf(op)) {
      for (const position of positions) {
        counts[output] += counts[inputs[position]]
        logs[output] = addLogs(logs[output], logs[inputs[position]])
      }
    }
  }
  const targets = [...new Set(history.pass?.seeds.map(({ target }) => target))]
  return {
    steps: onPaths.reverse(),
    leadsToSource: new Uint8Array(counts.length).map((_, value) => Number(counts[value] > 0)),
    isSource,
    count: targets.reduce((sum, target) => sum + counts[target], 0),
    log10Count: targets.reduce((sum, target) => addLogs(sum, logs[target]), -Infinity),
  }
}
