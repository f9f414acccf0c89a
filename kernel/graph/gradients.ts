/** Adds the nodes that compute gradients to a graph, by running the tape's own backward pass on symbolic tensors. */
import { isFloat } from '../../shared/dtype.ts'
import { Reason } from '../../shared/recording/placement.ts'
import { type Plan, runBackward } from '../autodiff/backward.ts'
import { passesGradient } from '../autodiff/rules.ts'
import { invalid } from '../runtime/errors.ts'
import { hooks } from '../runtime/hooks.ts'
import type { OpCall } from '../runtime/op.ts'
import { scope } from '../runtime/scope.ts'
import type { Tensor } from '../runtime/tensor.ts'
import type { Graph } from './graph.ts'
import { type Endpoint, endpointsOf, type GraphNode, isComposed, sketchOf, slotOf, tensorName } from './node.ts'
import { Frame, neededNodes } from './run.ts'
import { areCompatible, formatType } from './tensor-type.ts'
import type { ClaimOp } from './tracing/claims.ts'
import { Stretch } from './tracing/deferred.ts'
import { Tracer } from './tracing/tracer.ts'

const NO_SLOT = -1

/** The node as a tape would have recorded it, and the tensors of the graph that are its inputs. */
function callOf(tracer: Tracer, node: GraphNode): { call: OpCall; sources: readonly Endpoint[] } {
  const { operation, attrs } = node
  const claimed = (operation as Partial<ClaimOp>).claimed
  const sources = claimed === undefined ? node.sources : node.sources.slice(node.sketches.length)
  // Rules read settings, such as a sum's axes, and would have to be put off for a symbolic one.
  const inputs = sources.map((source) => {
    const { dtype, value } = sketchOf(source)
    return (isFloat(dtype) ? undefined : value) ?? tracer.tensorAt(source)
  })
  const outputs = endpointsOf(node).map((output) => tracer.tensorAt(output))
  const body = (given: readonly Tensor[]): readonly Tensor[] => (operation as ClaimOp).run(given, attrs, new Frame())
  const what = claimed ?? (isComposed(operation) ? { op: Stretch, attrs: { body } } : { op: operation, attrs })
  return { call: { ...what, inputs, outputs, device: outputs[0].home, reason: Reason.Default }, sources }
}

function planFor(tracer: Tracer, ys: readonly Endpoint[], xs: readonly Endpoint[]): Plan {
  const slots = new Map<number, number>()
  const claim = (endpoint: Endpoint): number => {
    if (!slots.has(slotOf(endpoint))) slots.set(slotOf(endpoint), slots.size)
    return slots.get(slotOf(endpoint))!
  }
  const slotIfAny = (endpoint: Endpoint): number =>
    (isFloat(sketchOf(endpoint).dtype) ? slots.get(slotOf(endpoint)) : undefined) ?? NO_SLOT
  const sources = xs.map(claim)
  const sourceSlots = slots.size
  const steps: Plan['steps'] = []
  for (const node of neededNodes(ys, [], () => false)) {
    if (node.sketches.length === 0 || node.sources.every((source) => slotIfAny(source) === NO_SLOT)) continue
    const { call, sources: operands } = callOf(tracer, node)
    const inputs = operands.map((operand, index) => (passesGradient(call, index) ? slotIfAny(operand) : NO_SLOT))
    if (inputs.every((slot) => slot === NO_SLOT)) continue
    const outputs = endpointsOf(node).map((output) => (isFloat(sketchOf(output).dtype) ? claim(output) : NO_SLOT))
    steps.push({ call, inputs, outputs })
  }
  return { steps, targets: ys.map(slotIfAny), sources, sourceSlots, slots: slots.size }
}

/** `seeds` has a tensor of the graph, or null for ones, for each of `ys`. */
export function addGradients(
  graph: Graph,
  ys: readonly Endpoint[],
  xs: readonly Endpoint[],
  seeds: readonly (Endpoint | null)[],
): (string | null)[] {
  if (seeds.length !== ys.length) {
    throw invalid(`There are ${ys.length} ys, but ${seeds.length} output gradients. Give one for each.`)
  }
  seeds.forEach((seed, index) => {
    const [y, given] = [sketchOf(ys[index]), sketchOf(seed ?? ys[index])]
    if (given.dtype === y.dtype && areCompatible(given.shape, y.shape)) return
    throw invalid(
      `The output gradient of '${tensorName(ys[index])}' must be ${formatType(y)}, but is ${formatType(given)}.`,
    )
  })
  const tracer = new Tracer(graph)
  const { recorder } = hooks
  // The recorder must not hear of scopes in which nothing runs.
  hooks.recorder = undefined
  try {
    const gradients = tracer.capture(() =>
      scope('gradients', () => {
        const targets = ys.map((y) => tracer.tensorAt(y))
        const given = seeds.map((seed, index) => seed && tracer.tensorAt(seed, targets[index].home))
        return runBackward(planFor(tracer, ys, xs), targets, given)
      }),
    )
    return gradients.map((gradient) => gradient && tensorName(tracer.endpointOf(gradient)))
  } finally {
    hooks.recorder = recorder
  }
}
