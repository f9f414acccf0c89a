import { listAt, NONE, Origin, type Pass, Phase, type Recording } from './format.ts'

/** `Assigned` leads into a variable, and `Missing` across a finding's gap. Neither has a position, or takes a gradient. */
export const EdgeKind = { Operand: 0, Copied: 1, Assigned: 2, Missing: 3 } as const

/**
 * The part of a recording that is worth drawing. A node is a value, and nodes are in topological order. Number
 * literals, copies between devices, updates and the ops of gradient rules are left out, unless a tape recorded them.
 */
export interface ValueGraph {
  /** The value of each node. */
  readonly values: Int32Array
  /** For each value, its node or NONE. The result of a copy that is drawn as an edge has the node of the original. */
  readonly nodeOf: Int32Array
  /** For each op, 1 if its outputs are nodes with edges from its inputs. */
  readonly isDrawn: Uint8Array
  /** Sorted by `to`. `position` is the place among the inputs of the op that made `to`. */
  readonly edges: Readonly<Record<'from' | 'to' | 'position' | 'kind', Int32Array>>
}

function chooseOps({ ops, taped }: Recording): Uint8Array {
  const isDrawn = new Uint8Array(ops.phase.length)
  for (let op = 0; op < isDrawn.length; op++) if (ops.phase[op] === Phase.Forward) isDrawn[op] = 1
  for (let row = 0; row < taped.op.length; row++) isDrawn[taped.op[row]] = 1
  return isDrawn
}

/** The values that passes are about, which are drawn whatever else is true of them. */
function endpointsOf(passes: readonly Pass[]): Set<number> {
  return new Set(passes.filter(({ within }) => within === NONE).flatMap((pass) => [...pass.targets, ...pass.sources]))
}

/** Leaves out the ops that only made variables' first values. Beside a backward pass, they would swamp the model. */
function dropInitializers({ ops, values, assignments, taped }: Recording, isDrawn: Uint8Array): void {
  const [INITIALIZES, IS_NEEDED] = [1, 2]
  const roles = new Uint8Array(isDrawn.length)
  const note = (value: number, role: number): void => {
    if (value !== NONE && values.producer[value] !== NONE) roles[values.producer[value]] |= role
  }
  assignments.from.forEach((from, row) => note(from, assignments.isInitial[row] ? INITIALIZES : IS_NEEDED))
  for (const op of taped.op) roles[op] = IS_NEEDED
  for (let op = isDrawn.length - 1; op >= 0; op--) {
    if (!isDrawn[op]) continue
    if (roles[op] === INITIALIZES) isDrawn[op] = 0
    for (let at = ops.inputs.starts[op]; at < ops.inputs.starts[op + 1]; at++) {
      note(ops.inputs.items[at], isDrawn[op] ? IS_NEEDED : INITIALIZES)
    }
  }
}

export function buildGraph(recording: Recording): ValueGraph {
  const { ops, values, opTypes, assignments } = recording
  const count = values.origin.length
  const isDrawn = chooseOps(recording)
  const hasInitializers = assignments.from.some(
    (from, row) => assignments.isInitial[row] && values.producer[from] !== NONE,
  )
  if (recording.passes.length > 0 && hasInitializers) dropInitializers(recording, isDrawn)
  const endpoints = endpointsOf(recording.passes)

  const uses = new Int32Array(count)
  const isOperand = new Uint8Array(count)
  for (let op = 0; op < isDrawn.length; op++) {
    for (let at = ops.inputs.starts[op]; at < ops.inputs.starts[op + 1]; at++) {
      const input = ops.inputs.items[at]
      if (input === NONE) continue
      uses[input]++
      isOperand[input] |= isDrawn[op]
    }
  }
  for (const from of assignments.from) uses[from]++

  const isPrivateLeaf = (op: number): boolean => {
    const [input] = listAt(ops.inputs, op)
    const isLeaf = values.producer[input] === NONE || ops.phase[values.producer[input]] === Phase.Update
    return isLeaf && uses[input] === 1 && !endpoints.has(input)
  }

  const watched = new Set(recording.watches.value)
  const original = new Int32Array(count)
  // Most values of a long tape are gradients, which need no sorting because they are never nodes.
  const inOrder: number[] = []
  for (let value = 0; value < count; value++) {
    original[value] = value
    const op = values.producer[value]
    if (op === NONE || isDrawn[op] || isOperand[value] || endpoints.has(value)) inOrder.push(value)
  }
  inOrder.sort((a, b) => values.tensor[a] - values.tensor[b])
  const isNode = new Uint8Array(count)
  for (const value of inOrder) {
    const op = values.producer[value]
    if (op === NONE || !isDrawn[op]) {
      const isOnDisplay =
        uses[value] === 0 && op === NONE && !values.isEarlier[value] && values.origin[value] === Origin.Data
      const isWanted = isOnDisplay && (values.name[value] !== NONE || recording.passes.length === 0)
      isNode[value] = Number(isWanted || (isOperand[value] === 1 && values.origin[value] !== Origin.Literal))
    } else if (opTypes[ops.type[op]].name === 'Copy' && isOperand[value] && !endpoints.has(value)) {
      original[value] = original[ops.inputs.items[ops.inputs.starts[op]]]
      isDrawn[op] = 0
    } else if (opTypes[ops.type[op]].name === 'Identity' && watched.has(value) && isPrivateLeaf(op)) {
      // tf.grad watches an alias of its argument. Where nothing else uses the argument, one node stands for both.
      const [argument] = listAt(ops.inputs, op)
      original[argument] = value
      isNode[argument] = isDrawn[op] = 0
      isNode[value] = 1
    } else {
      const isSpare =
        !isOperand[value] && values.name[value] === NONE && value !== ops.outputs.items[ops.outputs.starts[op]]
      isNode[value] = Number(!isSpare)
    }
  }

  const assignedFrom = new Map<number, number>()
  assignments.value.forEach((value, row) => {
    const from = assignments.from[row]
    const isMade = isNode[from] && (values.producer[from] !== NONE || isOperand[from])
    if (isMade) assignedFrom.set(value, from)
    if (isMade || (assignments.isInitial[row] && uses[value] === 0)) isNode[value] = 1
  })
  // A source that was assigned between its use and the backward pass is drawn once, with the value that was used.
  const drawnVariables = new Set<number>()
  for (const value of inOrder)
    if (isNode[value] && values.variable[value] !== NONE) drawnVariables.add(values.variable[value])
  for (const value of endpoints) {
    if (values.variable[value] === NONE || !drawnVariables.has(values.variable[value])) isNode[value] = 1
  }

  const nodes = new Int32Array(inOrder.filter((value) => isNode[value] === 1))
  const nodeOf = new Int32Array(count).fill(NONE)
  nodes.forEach((value, node) => (nodeOf[value] = node))
  for (let value = 0; value < count; value++) nodeOf[value] = nodeOf[original[value]]

  const edges = { from: [] as number[], to: [] as number[], position: [] as number[], kind: [] as number[] }
  const connect = (input: number, to: number, position: number, kind: number): void => {
    if (input === NONE || nodeOf[input] === NONE) return
    edges.from.push(nodeOf[input])
    edges.to.push(to)
    edges.position.push(position)
    edges.kind.push(kind)
  }
  nodes.forEach((value, node) => {
    const op = values.producer[value]
    if (op === NONE || !isDrawn[op]) return connect(assignedFrom.get(value) ?? NONE, node, NONE, EdgeKind.Assigned)
    const { starts, items } = ops.inputs
    for (let at = starts[op]; at < starts[op + 1]; at++) {
      const input = items[at]
      const isCopied = original[input] !== input || opTypes[ops.type[op]].name === 'Copy'
      connect(input, node, at - starts[op], isCopied ? EdgeKind.Copied : EdgeKind.Operand)
    }
  })
  const [from, to, position, kind] = [edges.from, edges.to, edges.position, edges.kind].map((it) => new Int32Array(it))
  return { values: nodes, nodeOf, isDrawn, edges: { from, to, position, kind } }
}
