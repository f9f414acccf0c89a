/** Reads a recording's journal as a program that can run again: its ops in order, and the steps of one backward pass. */
import { buildGraph } from '../../../shared/recording/graph.ts'
import type { Contribution } from '../../runtime/hooks.ts'
import type { OpCall } from '../../runtime/op.ts'
import { gradientKey } from '../differentiate.ts'
import type { Entry, Frozen } from '../journal.ts'
import { PARALLEL_OBSTACLE } from '../rerunning.ts'
import type { Segment } from '../segment.ts'

/** An op to run, or with no `call`, outputs that are the inputs themselves: an assignment, or a function's results. */
export interface Instruction {
  readonly call: OpCall | undefined
  readonly inputs: readonly Frozen[]
  readonly outputs: readonly Frozen[]
}

export interface Step {
  readonly call: OpCall
  readonly cotangents: readonly Frozen[]
  readonly contributions: readonly Contribution[]
  /** The ops that a custom gradient ran. Its function has the old tensors in its closure, so these run in its place. */
  readonly rule: readonly Instruction[] | undefined
}

export interface Program {
  readonly forward: readonly Instruction[]
  /** By the id of each output. */
  readonly makers: ReadonlyMap<number, Instruction>
  readonly seeds: readonly { readonly tensor: Frozen; readonly gradient: Frozen }[]
  /** In the order of the pass. */
  readonly steps: readonly Step[]
  readonly targets: readonly Frozen[]
  readonly sources: readonly Frozen[]
  /** The tensors that were copied to JS values while something that is replayed could still use them. */
  readonly readOuts: ReadonlyMap<number, number>
  /** Every tensor that the instructions and the pass name, by id. */
  readonly tensors: ReadonlyMap<number, Frozen>
}

/** Whether the call stands for a function with a gradient of its own, whose ops ran just before it. */
export function isClaim({ attrs }: OpCall): boolean {
  return 'backward' in attrs
}

/** The instructions that the roots were made by, in order. It goes no further back than where `stopsAt` says. */
export function instructionsFor(
  makers: Program['makers'],
  roots: Iterable<number>,
  stopsAt: (id: number) => boolean = () => false,
): Instruction[] {
  const found = new Set<Instruction>()
  const pending = [...roots]
  for (let id = pending.pop(); id !== undefined; id = pending.pop()) {
    const maker = stopsAt(id) ? undefined : makers.get(id)
    if (maker === undefined || found.has(maker)) continue
    found.add(maker)
    for (const input of maker.inputs) pending.push(input.id)
  }
  return [...found].sort((a, b) => a.outputs[0].id - b.outputs[0].id)
}

/** The ops of a claim's function, from its arguments to its results. */
export function bodyOf({ makers }: Program, { inputs, outputs }: OpCall): Instruction[] {
  const ids = new Set(inputs.map(({ id }) => id))
  const oldest = Math.min(...ids)
  const roots = outputs.map(({ id }) => id)
  return instructionsFor(makers, roots, (id) => id < oldest || ids.has(id))
}

/** The gradients that the pass came to, by `gradientKey`. */
export function recordedGradients({ seeds, steps }: Program): Map<number, Frozen> {
  const gradients = new Map(seeds.map(({ tensor, gradient }) => [gradientKey(tensor), gradient]))
  for (const { call, contributions } of steps) {
    for (const { input, total } of contributions) gradients.set(gradientKey(call.inputs[input]), total)
  }
  return gradients
}

function makersIn(journal: readonly Entry[]): Map<number, Instruction> {
  const makers = new Map<number, Instruction>()
  const latestHolder = new Map<Frozen['contents'], Frozen>()
  const add = (instruction: Instruction): void => instruction.outputs.forEach(({ id }) => makers.set(id, instruction))
  for (const entry of journal) {
    if (entry.kind === 'assigned' || entry.kind === 'initialized') {
      add({ call: undefined, inputs: [entry.from], outputs: [entry.tensor] })
    } else if (entry.kind === 'created') latestHolder.set(entry.tensor.contents, entry.tensor)
    const call = entry.kind === undefined ? entry : 'call' in entry ? entry.call : undefined
    if (call === undefined || call.outputs.length === 0 || makers.has(call.outputs[0].id)) continue
    if (isClaim(call)) {
      // A claim's outputs are views of what its function returned.
      const results = call.outputs.map(
        ({ contents }) => call.inputs.find((input) => input.contents === contents) ?? latestHolder.get(contents),
      )
      if (results.every((it) => it !== undefined)) add({ call: undefined, inputs: results, outputs: call.outputs })
    } else add({ call, inputs: call.inputs, outputs: call.outputs })
    for (const output of call.outputs) latestHolder.set(output.contents, output)
  }
  return makers
}

type PassParts = Pick<Program, 'seeds' | 'steps' | 'targets' | 'sources'>

function ruleOf(entries: readonly Entry[], contributions: readonly Contribution[]): Instruction[] {
  const roots = contributions.map(({ raw }) => raw.id)
  return instructionsFor(makersIn(entries), roots)
}

function passIn(journal: readonly Entry[], pass: number, readOuts: Map<number, number>): PassParts {
  const start = journal.indexOf(journal.filter(({ kind }) => kind === 'backwardStarted')[pass])
  const request = journal[start]
  if (request?.kind !== 'backwardStarted') throw new Error(`This recording has no backward pass number ${pass}.`)
  const [seeds, steps]: [Program['seeds'][number][], Step[]] = [[], []]
  let [depth, stepStart] = [0, 0]
  for (let at = start; at < journal.length; at++) {
    const entry = journal[at]
    if (entry.kind === 'readOut') readOuts.set(entry.tensor.id, entry.site)
    else if (entry.kind === 'backwardStarted') depth++
    else if (entry.kind === 'backwardEnded' && --depth === 0) {
      if (entry.gradients === undefined) break
      return { seeds, steps, targets: request.targets, sources: request.sources }
    } else if (depth > 1) continue
    else if (entry.kind === 'seeded') seeds.push(entry)
    else if (entry.kind === 'stepStarted') stepStart = at
    else if (entry.kind === 'stepEnded') {
      const { call, cotangents } = journal[stepStart] as Extract<Entry, { kind: 'stepStarted' }>
      const { contributions } = entry
      const rule = isClaim(call) ? ruleOf(journal.slice(stepStart + 1, at), contributions) : undefined
      steps.push({ call, cotangents, contributions, rule })
    }
  }
  throw new Error('This backward pass did not come to an end, so it cannot be replayed.')
}

/** Throws a sentence for the user if the recording cannot be replayed. */
export function programOf(segment: Segment, pass: number | undefined): Program {
  const recording = segment.index().build(segment.id)
  const { journal } = segment
  if (journal.length < segment.entries || segment.isTruncated) {
    throw new Error(
      'This recording gave up values to keep within the memory budget, so it cannot be replayed. ' +
        'Raise TAPESCOPE_RECORDER_MB, or run a smaller batch.',
    )
  }
  const readOuts = new Map<number, number>()
  const parts =
    pass === undefined ? { seeds: [], steps: [], targets: [], sources: [] } : passIn(journal, pass, readOuts)
  const ends = [...parts.targets, ...parts.seeds.map(({ gradient }) => gradient)]
  const last = pass === undefined ? Infinity : ends.reduce((most, { id }) => Math.max(most, id), 0)
  const ruleInputs = parts.steps.flatMap(({ rule = [] }) => rule.flatMap(({ inputs }) => inputs))
  const roots = [
    ...Array.from(buildGraph(recording).values, (value) => recording.values.tensor[value]),
    ...[...ends, ...ruleInputs, ...parts.steps.flatMap(({ call }) => call.inputs)].map(({ id }) => id),
  ].filter((id) => id <= last)
  const makers = makersIn(journal)
  const forward = instructionsFor(makers, roots)

  if (forward.some(({ call }) => call?.device.spread !== undefined)) throw new Error(PARALLEL_OBSTACLE)

  const tensors = new Map<number, Frozen>()
  const note = (tensor: Frozen): unknown => tensors.set(tensor.id, tensor)
  for (const entry of journal) if (entry.kind === 'created' && entry.tensor.id <= last) note(entry.tensor)
  for (const { inputs, outputs } of [...forward, ...parts.steps.map(({ call }) => call)]) {
    inputs.forEach(note)
    outputs.forEach(note)
  }
  for (const tensor of [...ends, ...parts.sources]) note(tensor)

  // What is read out after the target is made, as a loss is for printing, feeds nothing.
  const newest = pass === undefined ? Infinity : Math.max(...parts.targets.map(({ id }) => id))
  const lastOp = forward.findLast(({ call, outputs }) => call !== undefined && outputs[0].id <= newest)?.call
  for (const entry of journal.slice(0, Math.max(0, journal.indexOf(lastOp!)))) {
    if (entry.kind === 'readOut') readOuts.set(entry.tensor.id, entry.site)
  }
  return { ...parts, forward, makers, readOuts, tensors }
}
