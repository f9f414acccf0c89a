/** Builds a graph from the nodes that a file's reader found. It knows no file format. */
import { invalid } from '../runtime/errors.ts'
import { Tensor } from '../runtime/tensor.ts'
import { Variable } from '../runtime/variable.ts'
import type { Graph } from './graph.ts'
import type { GraphNode } from './node.ts'

/** A node's name, and those of what it depends on. Tensor names have their index, as in `'a:0'`. */
export interface Wiring {
  readonly name: string
  readonly inputs: readonly string[]
  readonly controlInputs: readonly string[]
}

/** A node as a reader found it, in any order among the others. */
export interface FoundNode extends Wiring {
  /** Adds the node, under the name and with the inputs that it has in the graph. */
  add(graph: Graph, wiring: Wiring): GraphNode
}

export interface AssemblyOptions {
  /** Goes before every name, with a `/`. */
  readonly prefix?: string
  /**
   * What to use in place of the file's tensors, by their names without the prefix: a tensor, a variable, or the name of
   * a tensor of the graph in `into`. Those that match nothing are listed in `graph.unusedMappings`.
   */
  readonly inputMap?: Readonly<Record<string, Tensor | string>>
  /** Gives a node whose name is taken a number, as in `b_1`. Without this, a clash is an error. */
  readonly uniquifyNames?: boolean
}

const MAX_SHOWN_CYCLE = 6

export const nodeOf = (tensor: string): string => tensor.slice(0, tensor.lastIndexOf(':'))
const withIndex = (tensor: string): string => (/:\d+$/.test(tensor) ? tensor : `${tensor}:0`)

function cycleError(cycle: readonly FoundNode[]): Error {
  const names = cycle.map(({ name }) => `'${name}'`)
  const shown = names.length > MAX_SHOWN_CYCLE ? [...names.slice(0, MAX_SHOWN_CYCLE), '…'] : names
  return invalid(`The graph has a cycle: ${[...shown, names[0]].join(' needs ')}.`)
}

/** Each node after those that it depends on, and otherwise in the file's order, which keeps a layer's nodes together. */
function inOrder(nodes: readonly FoundNode[], isMapped: (tensor: string) => boolean): FoundNode[] {
  const byName = new Map<string, FoundNode>()
  for (const node of nodes) {
    if (byName.has(node.name)) throw invalid(`Two nodes are named '${node.name}'.`)
    byName.set(node.name, node)
  }
  const sourcesOf = ({ name, inputs, controlInputs }: FoundNode): FoundNode[] =>
    [...inputs.filter((input) => !isMapped(input)).map(nodeOf), ...controlInputs].map((source) => {
      if (byName.has(source)) return byName.get(source)!
      throw invalid(`The node '${name}' takes '${source}', which is not in the file. inputMap can supply a tensor.`)
    })
  const done = new Set<FoundNode>()
  const waiting = new Map<FoundNode, FoundNode[]>()
  for (const root of nodes) {
    const stack = [root]
    while (stack.length > 0) {
      const node = stack.at(-1)!
      if (!waiting.has(node)) waiting.set(node, sourcesOf(node).reverse())
      const next = waiting.get(node)!.pop()
      if (next === undefined) done.add(stack.pop()!)
      else if (!waiting.has(next)) stack.push(next)
      else if (!done.has(next)) throw cycleError(stack.slice(stack.indexOf(next)))
    }
  }
  return [...done]
}

function addNodes(graph: Graph, nodes: readonly FoundNode[], options: AssemblyOptions): string[] {
  const prefix = options.prefix ? `${options.prefix.replace(/\/$/, '')}/` : ''
  const given = new Map(Object.entries(options.inputMap ?? {}).map(([key, value]) => [withIndex(key), value]))
  const ordered = inOrder(nodes, (tensor) => given.has(tensor))
  const wanted = new Set(nodes.map(({ name }) => prefix + name))
  const freeName = (name: string): string => {
    let free = name
    for (let suffix = 1; graph.node(free) || wanted.has(free); suffix++) free = `${name}_${suffix}`
    return free
  }

  const mapped = new Map<string, string>()
  for (const [key, value] of given) {
    const name = freeName(`${prefix}mapped/${key.replace(/:0$/, '').replaceAll(':', '_')}`)
    if (value instanceof Variable) graph.addVariable(value, { name })
    else if (value instanceof Tensor) graph.addConstant(value, { name })
    else graph.endpoint(value)
    mapped.set(key, typeof value === 'string' ? value : name)
  }

  const names = new Map<string, string>()
  const renamed = (tensor: string): string => names.get(nodeOf(tensor))! + tensor.slice(nodeOf(tensor).length)
  const unused = new Set(mapped.keys())
  for (const node of ordered) {
    const own = prefix + node.name
    if (graph.node(own) && !options.uniquifyNames) {
      throw invalid(`The graph already has a node named '${own}'. Use prefix or uniquifyNames.`)
    }
    const added = node.add(graph, {
      name: graph.node(own) ? freeName(own) : own,
      inputs: node.inputs.map((input) => mapped.get(input) ?? renamed(input)),
      controlInputs: node.controlInputs.map((earlier) => names.get(earlier)!),
    })
    names.set(node.name, added.name)
    for (const input of node.inputs) unused.delete(input)
    added.sketches.forEach(({ dtype }, index) => {
      const key = `${node.name}:${index}`
      unused.delete(key)
      const replacement = mapped.has(key) ? graph.typeOf(mapped.get(key)!).dtype : dtype
      if (replacement !== dtype) throw invalid(`inputMap gives ${replacement} for '${key}', which is ${dtype}.`)
    })
  }
  return Object.keys(options.inputMap ?? {}).filter((key) => unused.has(withIndex(key)))
}

/** Adds all the nodes, or none if it throws. It gives the keys of `inputMap` that matched nothing. */
export function assemble(graph: Graph, nodes: readonly FoundNode[], options: AssemblyOptions): string[] {
  const { length } = graph.list
  try {
    return addNodes(graph, nodes, options)
  } catch (error) {
    graph.truncate(length)
    throw error
  }
}
