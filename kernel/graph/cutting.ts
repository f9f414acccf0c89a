import { invalid } from '../runtime/errors.ts'
import type { Tensor } from '../runtime/tensor.ts'
import type { Graph } from './graph.ts'
import { type Endpoint, slotOf, tensorName } from './node.ts'
import { schedule } from './run.ts'
import { type TracedFunction, traceQuietly } from './tracing/traced-function.ts'

/** The part of a graph from `inputs` to `outputs`. It throws if that needs a placeholder which is not among them. */
export function functionOf(
  graph: Graph,
  inputs: readonly Endpoint[],
  outputs: readonly Endpoint[],
): TracedFunction<Tensor[] | [readonly Tensor[]], Tensor[]> {
  const [feeds, fetches] = [inputs.map(tensorName), outputs.map(tensorName)]
  const repeated = feeds.find((name, index) => feeds.indexOf(name) !== index)
  if (repeated !== undefined) throw invalid(`The inputs name '${repeated}' twice.`)
  const fed = new Set(inputs.map(slotOf))
  schedule(outputs, [], (slot) => fed.has(slot))
  const run = (...args: Tensor[] | [readonly Tensor[]]): Tensor[] => {
    const values = args.flat()
    if (values.length !== feeds.length) {
      throw invalid(`The function takes a tensor for each of [${feeds.join(', ')}], but got ${values.length}.`)
    }
    return graph.run(Object.fromEntries(feeds.map((name, index) => [name, values[index]])), fetches)
  }
  return traceQuietly(run, graph.name)
}
