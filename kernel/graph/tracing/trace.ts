/** One run of a function's host code, and the executables made of it. */
import { replaceTensors } from '../../autodiff/structure.ts'
import { Identity } from '../../ops/identity.ts'
import { apply } from '../../runtime/dispatch.ts'
import { onDevice } from '../../runtime/placement.ts'
import { runSynchronously } from '../../runtime/scope.ts'
import { Tensor } from '../../runtime/tensor.ts'
import type { Variable } from '../../runtime/variable.ts'
import { Graph } from '../graph.ts'
import { sketchOf } from '../node.ts'
import type { Workspace } from '../program/program.ts'
import { neededNodes } from '../run.ts'
import { areCompatible, isFullyKnown, type TensorType } from '../tensor-type.ts'
import { replaceArguments } from './arguments.ts'
import { Executable } from './executable.ts'
import { RecentMap } from './recent-map.ts'
import { Replay } from './replay.ts'
import { effectsIn, type Script } from './script.ts'
import { isAgreement, Misfit } from './sizes.ts'
import { Tracer, type TracerOptions } from './tracer.ts'
import type { GraphNode } from '../node.ts'

export interface TraceRequest {
  readonly name: string
  readonly fn: (...args: unknown[]) => unknown
  readonly args: readonly unknown[]
  readonly argumentNames: readonly string[]
  /** The type of each parameter, where that is not simply the argument's. */
  readonly types: readonly TensorType[] | undefined
  /** What the function gets in place of each variable among the arguments. */
  readonly standIns: ReadonlyMap<Variable, Variable>
  readonly onVariable: TracerOptions['onVariable']
  readonly workspace: Workspace
}

/** Leaves only the nodes that a call runs in the graph that users see. */
function publish(script: Script): Script {
  const { graph, nodes, parameters, results } = script
  graph.results = results
  graph.keepOnly(
    neededNodes([...parameters, ...results], effectsIn(nodes), () => false),
    nodes,
  )
  return script
}

function newTracer(name: string, options?: TracerOptions): Tracer {
  const graph = new Graph()
  graph.name = name
  return new Tracer(graph, options)
}

/** What was taken to be the same for all sizes may not be, and then the trace does not fit the call. */
class Specialization extends Replay {
  protected override playNode(node: GraphNode): void {
    super.playNode(node)
    node.sketches.forEach(({ shape }, index) => {
      const actual = this.tracer.endpointOf(this.get({ node, index }))
      if (!areCompatible(shape, sketchOf(actual).shape)) throw new Misfit()
    })
  }

  constructor(
    script: Script,
    inputs: readonly Tensor[],
    private readonly tracer: Tracer,
  ) {
    super(script, inputs)
  }
}

export class Trace {
  readonly script: Script
  readonly standIns: readonly Variable[]
  /** What the function returned, with its symbolic tensors. */
  private readonly returned: unknown
  private readonly workspace: Workspace
  /** Set if the parameters' shapes are all known. */
  private readonly executable: Executable | undefined
  /** By the shapes of the arguments. Null where this trace does not fit them. */
  private readonly specialized: RecentMap<Executable | null> = new RecentMap()

  constructor({ name, fn, args, argumentNames, types, standIns, onVariable, workspace }: TraceRequest) {
    const tracer = newTracer(name, { onVariable })
    const outputs: Tensor[] = []
    const parameterFor = (arg: Tensor | TensorType, path: string): Tensor =>
      standIns.get(arg as Variable) ?? tracer.parameter(path, types?.[tracer.parameters.length] ?? arg, arg)
    try {
      this.returned = tracer.capture(() => {
        const given =
          types === undefined
            ? replaceArguments(args, argumentNames, parameterFor)
            : types.map((type, index) =>
                parameterFor((args[index] as Tensor) ?? type, argumentNames[index] ?? `arg${index}`),
              )
        const result = runSynchronously('tf.trace', () => fn(...given))
        return replaceTensors(result, (tensor) => {
          // A variable must not be handed back: the result would change at its next assignment.
          const output = tensor.owner ? onDevice(tensor.home, () => apply(Identity, [tensor])) : tensor
          return outputs[outputs.push(output) - 1]
        })
      })
    } finally {
      tracer.examples.release()
    }
    this.script = publish(tracer.finish(outputs))
    this.standIns = [...standIns.values()]
    this.workspace = workspace
    const isKnown = this.script.parameters.every((parameter) => isFullyKnown(sketchOf(parameter).shape))
    this.executable = isKnown ? new Executable(this.script, workspace) : undefined
  }

  /** Whether its graph is right for all the shapes that its placeholders allow. */
  get isGeneral(): boolean {
    return this.script.notes.every(({ assumption }) => assumption === undefined || isAgreement(assumption))
  }

  takes(inputs: readonly Tensor[]): boolean {
    return this.script.parameters.every((parameter, at) => areCompatible(sketchOf(parameter).shape, inputs[at].shape))
  }

  /** Undefined if these tensors, whose shapes `key` stands for, break an assumption of the trace. */
  executableFor(key: string, inputs: readonly Tensor[]): Executable | undefined {
    if (this.executable !== undefined) return this.executable
    // The components of a parallel tensor may differ in shape.
    if (inputs.some(({ shape }) => !isFullyKnown(shape))) return new Executable(this.script, this.workspace)
    let known = this.specialized.get(key)
    if (known === undefined) this.specialized.set(key, (known = this.specialize(inputs)))
    return known ?? undefined
  }

  /** What the function returned, with the tensors of a call in place of the symbolic ones. */
  resultOf(outputs: readonly Tensor[]): unknown {
    if (this.returned instanceof Tensor) return outputs[0]
    let next = 0
    return replaceTensors(this.returned, () => outputs[next++])
  }

  /** Traces the graph, and not the function, again with all sizes known. */
  private specialize(examples: readonly Tensor[]): Executable | null {
    const { script } = this
    const tracer = newTracer(script.graph.name)
    try {
      const outputs = tracer.capture(() => {
        const inputs = examples.map((example, at) =>
          tracer.parameter(script.parameters[at].node.name, example, example),
        )
        return new Specialization(script, inputs, tracer).play(undefined)
      })
      return new Executable(publish(tracer.finish(outputs)), this.workspace)
    } catch (error) {
      if (error instanceof Misfit) return null
      throw error
    } finally {
      tracer.examples.release()
    }
  }
}
