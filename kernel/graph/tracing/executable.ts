/** Chooses how each call of a trace with known shapes runs: as one native call, or op by op. */
import { TRACED_SCOPE } from '../../../shared/recording/format.ts'
import { CpuDevice, type Device } from '../../runtime/device.ts'
import { badState, TapescopeError } from '../../runtime/errors.ts'
import { hooks } from '../../runtime/hooks.ts'
import { observers } from '../../runtime/observers.ts'
import { currentDevice, device } from '../../runtime/placement.ts'
import { runners } from '../../runtime/runner.ts'
import { scope } from '../../runtime/scope.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import type { State } from '../../runtime/tracing.ts'
import type { Variable } from '../../runtime/variable.ts'
import type { Graph } from '../graph.ts'
import { type Endpoint, type GraphNode, isComposed } from '../node.ts'
import type { GraphPass } from '../passes/editor.ts'
import { isChangedByUser, runPasses, userPasses } from '../passes/pipeline.ts'
import { AssignVariable, Const, WriteState } from '../primitives.ts'
import { Invocation, Program, type Workspace } from '../program/program.ts'
import { Frame, type Schedule, schedule } from '../run.ts'
import { Folding } from './folding.ts'
import { Replay } from './replay.ts'
import { effectsIn, type Script } from './script.ts'
import { Misfit } from './sizes.ts'
import { declaredIndex } from '../../runtime/op.ts'

type Bindings = ReadonlyMap<Variable, Variable> | undefined

/** The script after the passes, giving the tensors that were asked of it. */
class Compiled {
  readonly passes: readonly GraphPass[] = userPasses.list
  readonly isChangedByUser: boolean
  readonly program: Program | undefined
  private readonly graph: Graph
  private readonly parameters: readonly Endpoint[]
  private order: Schedule | undefined

  constructor(script: Script, fetches: readonly Endpoint[], workspace: Workspace) {
    const stages = runPasses(script.graph.fork(script.nodes, fetches))
    const names = script.parameters.map(({ node }) => node.name)
    this.graph = stages.at(-1)!.graph
    this.isChangedByUser = isChangedByUser(stages)
    this.parameters = this.graph.endpoints('The parameters', names)
    this.program = Program.of(this.graph, names, workspace)
  }

  runOpByOp(inputs: readonly Tensor[], bindings: Bindings): Tensor[] {
    const frame = new Frame([], bindings)
    const results = this.graph.results!
    this.parameters.forEach((parameter, index) => frame.set(parameter, inputs[index]))
    frame.run((this.order ??= schedule(results, effectsIn(this.graph.list), frame.has)))
    return results.map(frame.get)
  }
}

/** The captured tensors that ops take as operands. Settings and the trace's own constants belong to no device. */
function capturedOperands({ nodes, results }: Script): Tensor[] {
  const operands = nodes.flatMap(({ operation, sources }) =>
    sources.filter(
      (_, at) => isComposed(operation) || !operation.inputs[declaredIndex(operation, at, sources.length)].host,
    ),
  )
  const constants = [...operands, ...results].map(({ node }) => node).filter(({ operation }) => operation === Const)
  return constants.filter(({ attrs }) => attrs.kind === undefined).map(({ attrs }) => attrs.value as Tensor)
}

export class Executable {
  /** The nodes that put values away, which JavaScript does once the native call has succeeded. */
  private readonly stores: readonly GraphNode[]
  private readonly folding: Folding | undefined
  private readonly hasAssumptions: boolean
  private readonly localTo: WeakMap<Device, boolean> = new WeakMap()
  private readonly compiled: [plain?: Compiled, recorded?: Compiled] = []

  constructor(
    readonly script: Script,
    private readonly workspace: Workspace,
  ) {
    this.stores = script.nodes.filter(({ operation }) => operation === AssignVariable || operation === WriteState)
    this.hasAssumptions = script.notes.some(({ assumption }) => assumption !== undefined)
    const isStep = script.notes.some(({ event }) => event?.method === 'backwardStarted') && this.stores.length > 0
    this.folding = isStep ? new Folding(script, this.stores) : undefined
  }

  call(inputs: readonly Tensor[], bindings: Bindings): Tensor[] {
    runners.current?.startFunction()
    // Tapes must see each op, and so must whatever places or queues them.
    const isWatched = observers.active.length > 0 || hooks.tracer !== undefined || runners.current !== undefined
    const home = isWatched || this.hasAssumptions ? undefined : this.onlyDevice(inputs, bindings)
    if (home === undefined) return this.replay(inputs, bindings)
    hooks.poll?.()
    if (hooks.recorder !== undefined) return this.callRecorded(inputs, bindings, home)
    const compiled = this.compile(false)
    if (compiled.program === undefined) return compiled.runOpByOp(inputs, bindings).slice(0, this.script.results.length)
    const values = compiled.program.run(new Invocation(inputs, bindings, home, false))
    // Op by op, a failure names its node, and the effects before it take place as they would eagerly.
    return values === undefined ? this.replay(inputs, bindings) : this.store(values, bindings)
  }

  private callRecorded(inputs: readonly Tensor[], bindings: Bindings, home: Device): Tensor[] {
    const { folding, script, group } = this
    const program = folding && hooks.calls?.wantsOps() === false ? this.compile(true).program : undefined
    const call = new Invocation(inputs, bindings, home, true)
    const values = program?.run(call)
    if (values !== undefined) return folding!.deliver(group, call, values)
    // The built-in passes change no result, so the ops are shown as they were written. A user's pass may.
    if (userPasses.list.length === 0 || !this.compile(false).isChangedByUser) return this.replay(inputs, bindings)
    return scope(group, () => this.compile(false).runOpByOp(inputs, bindings)).slice(0, script.results.length)
  }

  private get group(): string {
    return TRACED_SCOPE + this.script.graph.name
  }

  private replay(inputs: readonly Tensor[], bindings: Bindings): Tensor[] {
    try {
      return new Replay(this.script, inputs, bindings).play(this.group)
    } catch (error) {
      if (!(error instanceof Misfit)) throw error
      throw badState(
        `An op in ${this.script.graph.name} gave a result of another shape than it did while tracing, and the ` +
          'function relied on that shape. Keep such an op outside the traced function.',
      )
    }
  }

  private compile(isRecorded: boolean): Compiled {
    const known = this.compiled[Number(isRecorded)]
    if (known?.passes === userPasses.list) return known
    const { script, stores, folding, workspace } = this
    const fetches = isRecorded ? folding!.fetches : [...script.results, ...stores.flatMap(({ sources }) => sources)]
    return (this.compiled[Number(isRecorded)] = new Compiled(script, fetches, workspace))
  }

  /** `values` has the results, and then the inputs of each store. */
  private store(values: Tensor[], bindings: Bindings): Tensor[] {
    let next = this.script.results.length
    for (const { operation, attrs, sources } of this.stores) {
      const variable = attrs.variable as Variable
      if (operation === AssignVariable) (bindings?.get(variable) ?? variable).assign(values[next])
      else (attrs.state as State).write!(values.slice(next, next + sources.length))
      next += sources.length
    }
    return values.slice(0, this.script.results.length)
  }

  /** The caller's device, if it is a built-in one and the call involves no other. */
  private onlyDevice(inputs: readonly Tensor[], bindings: Bindings): Device | undefined {
    const home = currentDevice()
    let isLocal = this.localTo.get(home)
    if (isLocal === undefined) this.localTo.set(home, (isLocal = home instanceof CpuDevice && this.staysOn(home)))
    for (const input of inputs) isLocal &&= input.home === home
    for (const variable of bindings?.values() ?? []) isLocal &&= variable.home === home
    return isLocal ? home : undefined
  }

  private staysOn(home: Device): boolean {
    const { nodes } = this.script
    const held = [...capturedOperands(this.script), ...nodes.map(({ attrs }) => attrs.variable as Variable | undefined)]
    const names = new Set(nodes.map((node) => node.device).filter((name) => name !== ''))
    try {
      return (
        held.every((tensor) => tensor === undefined || tensor.home === home) &&
        [...names].every((name) => device(name, currentDevice) === home)
      )
    } catch (error) {
      if (error instanceof TapescopeError) return false
      throw error
    }
  }
}
