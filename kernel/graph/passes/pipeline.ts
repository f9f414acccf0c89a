import { unobserved } from '../../runtime/dispatch.ts'
import { describeValue, invalid, TapescopeError } from '../../runtime/errors.ts'
import { runSynchronously } from '../../runtime/scope.ts'
import type { Graph } from '../graph.ts'
import { commonSubexpressions } from './common-subexpressions.ts'
import { constantFolding } from './constant-folding.ts'
import { deadNodeRemoval } from './dead-nodes.ts'
import { GraphEditor, type GraphPass } from './editor.ts'
import { algebraicSimplification } from './simplification.ts'

/** A graph as one pass left it. */
export interface GraphStage {
  /** The name of the pass, or null for the graph before any. */
  readonly pass: string | null
  readonly graph: Graph
}

const BUILT_IN: readonly GraphPass[] = [deadNodeRemoval, constantFolding, algebraicSimplification, commonSubexpressions]

/** The list is replaced whenever it changes, so that what was compiled with an older one can tell. */
export const userPasses: { list: readonly GraphPass[] } = { list: [] }

/**
 * Adds a pass, which runs after the built-in ones on every traced function, from its next call on. Registering the name
 * again replaces it. It returns a function that takes the pass away.
 *
 * ```ts
 * tf.registerGraphPass({
 *   version: 1,
 *   name: 'squares',
 *   run(editor) {
 *     for (const node of editor.nodes) {
 *       const [x, y] = editor.inputsOf(node)
 *       if (node.op === 'Mul' && x === y) editor.replace(node.name, editor.addNode({ op: 'Square', inputs: [x] })[0])
 *     }
 *   },
 * })
 * ```
 */
export function registerGraphPass(pass: GraphPass): () => void {
  const { version, name } = pass ?? {}
  if (typeof name !== 'string' || name === '' || typeof pass.run !== 'function') {
    throw invalid(`tf.registerGraphPass takes { version: 1, name, run(editor) {…} }, but got ${describeValue(pass)}.`)
  }
  if (version !== 1) {
    throw invalid(
      `The pass "${name}" has version ${describeValue(version)}, but passes are at version 1. Set version: 1.`,
    )
  }
  if (BUILT_IN.some((other) => other.name === name)) {
    throw new TapescopeError('ALREADY_EXISTS', `"${name}" is a built-in pass. Choose another name.`)
  }
  const at = userPasses.list.findIndex((other) => other.name === name)
  userPasses.list = at < 0 ? [...userPasses.list, pass] : userPasses.list.with(at, pass)
  return () => void (userPasses.list = userPasses.list.filter((other) => other !== pass))
}

function applyPass(pass: GraphPass, graph: Graph): Graph {
  const editor = new GraphEditor(graph)
  try {
    unobserved(() => runSynchronously('A graph pass', () => pass.run(editor)))
    return editor.finish()
  } catch (error) {
    if (!(error instanceof TapescopeError)) throw error
    throw new TapescopeError(error.code, `The pass "${pass.name}" failed on ${graph.name}: ${error.message}`, {
      cause: error,
    })
  }
}

/** The graph, and then what each pass makes of it. A stage that changed nothing has the graph of the one before. */
export function runPasses(first: Graph): GraphStage[] {
  const stages: GraphStage[] = [{ pass: null, graph: first }]
  for (const pass of [...BUILT_IN, ...userPasses.list]) {
    const before = stages.at(-1)!.graph
    const edited = applyPass(pass, before)
    // What a pass has replaced goes in the same stage, so that each stage shows the whole of its work.
    const isTidy = edited === before || pass === deadNodeRemoval
    stages.push({ pass: pass.name, graph: isTidy ? edited : applyPass(deadNodeRemoval, edited) })
  }
  return stages
}

export function isChangedByUser(stages: readonly GraphStage[]): boolean {
  return stages.at(-1)!.graph !== stages[BUILT_IN.length].graph
}
