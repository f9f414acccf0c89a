// TensorFlow's GraphDef format, in and out.
import { assemble, type AssemblyOptions } from '../../graph/assemble.ts'
import { Graph } from '../../graph/graph.ts'
import { isRecord } from '../../autodiff/structure.ts'
import { Tensor } from '../../runtime/tensor.ts'
import { badArgument } from '../arguments.ts'
import { readGraphDef } from './read.ts'
import { writeGraphDef } from './write.ts'

declare module '../../graph/graph.ts' {
  interface Graph {
    /** The graph as a file that TensorFlow can load. Each variable becomes a constant with the value that it has now. */
    toGraphDef(): Uint8Array
  }
}

Graph.prototype.toGraphDef = function toGraphDef(this: Graph): Uint8Array {
  return writeGraphDef(this)
}

export interface ImportOptions extends AssemblyOptions {
  /**
   * Turns the model's weights into variables, which `graph.variables` lists. A function decides instead for each float
   * constant, by the name of its node.
   */
  readonly trainable?: boolean | ((name: string) => boolean)
  /** A graph to add the nodes to, in place of a new one. If the import fails, it is left as it was. */
  readonly into?: Graph
}

const isMapping = (value: unknown): boolean => value instanceof Tensor || typeof value === 'string'
const OPTIONS: Readonly<Record<keyof ImportOptions, [expected: string, accepts: (value: unknown) => boolean]>> = {
  prefix: ['text with no colon', (value) => typeof value === 'string' && !value.includes(':')],
  inputMap: ["an object such as { 'x:0': x }", (value) => isRecord(value) && Object.values(value).every(isMapping)],
  trainable: ['true, false or a function', (value) => ['boolean', 'function'].includes(typeof value)],
  into: ['a graph', (value) => value instanceof Graph],
  uniquifyNames: ['true or false', (value) => typeof value === 'boolean'],
}

function checkOptions(options: unknown): void {
  if (!isRecord(options)) throw badArgument('importGraphDef', 'the options', 'an object', options)
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(OPTIONS, name)) {
      throw badArgument('importGraphDef', 'an option', `one of ${Object.keys(OPTIONS).join(', ')}`, name)
    }
    const [expected, accepts] = OPTIONS[name as keyof ImportOptions]
    if (value !== undefined && !accepts(value)) throw badArgument('importGraphDef', name, expected, value)
  }
}

/**
 * Reads a frozen TensorFlow graph. Running it dispatches each op, so tapes differentiate it and the debugger shows it.
 *
 * ```ts
 * const model = tf.importGraphDef(await readFile('model.pb'), { trainable: true })
 * const [y] = model.run({ 'x:0': x }, ['Identity:0'])
 * ```
 */
export function importGraphDef(bytes: Uint8Array | ArrayBuffer, options: ImportOptions = {}): Graph {
  const view = bytes instanceof ArrayBuffer ? new Uint8Array(bytes) : bytes
  if (!(view instanceof Uint8Array)) {
    throw badArgument('importGraphDef', 'the file', "its bytes, as from readFile('model.pb')", bytes)
  }
  checkOptions(options)
  const graph = options.into ?? new Graph()
  graph.unusedMappings = assemble(graph, readGraphDef(view, options.trainable ?? false), options)
  if (graph.unusedMappings.length > 0) {
    console.warn(`These names in inputMap match nothing in the graph: ${graph.unusedMappings.join(', ')}.`)
  }
  return graph
}
