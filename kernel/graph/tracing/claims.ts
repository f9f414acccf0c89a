/** Custom gradients in a traced function, as the tapes around a call see them. */
import { announceClaim, type Backward } from '../../autodiff/custom-gradient.ts'
import { settled } from '../../runtime/dispatch.ts'
import { badState } from '../../runtime/errors.ts'
import type { Attrs, Op } from '../../runtime/op.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { Graph } from '../graph.ts'
import type { ComposedOp } from '../node.ts'
import { type Frame, schedule } from '../run.ts'
import { Replay } from './replay.ts'
import type { Script } from './script.ts'
import { knowledgeOf, pendingOf } from './symbolic.ts'
import { Tracer } from './tracer.ts'

/** The node takes the results that it claims, and then the inputs. */
export interface ClaimOp extends ComposedOp {
  readonly claimed: { readonly op: Op; readonly attrs: Attrs }
}

interface TracedBackward {
  readonly script: Script
  /** For each input, whether it gets a gradient. */
  readonly isGiven: readonly boolean[]
}

function withBackward(attrs: Attrs, backward: Backward): Attrs {
  return Object.defineProperties({}, { ...Object.getOwnPropertyDescriptors(attrs), backward: { value: backward } })
}

/** The rule is traced when a gradient first needs it, so that its host code too runs only once. */
function traceBackward(
  within: Graph,
  backward: Backward,
  outputs: readonly Tensor[],
  needed: readonly boolean[],
): TracedBackward {
  const graph = new Graph()
  graph.name = `the custom gradient in ${within.name}`
  const tracer = new Tracer(graph, { within })
  const gradients = tracer.capture(() => {
    const cotangents = outputs.map((output) => {
      const { sketch, example } = knowledgeOf(pendingOf(output)!.endpoint)
      return tracer.parameter('dy', sketch, example)
    })
    return backward(cotangents, needed).map((gradient, index) => (needed[index] && gradient ? settled(gradient) : null))
  })
  const script = tracer.finish(gradients.filter((gradient) => gradient !== null))
  return { script, isGiven: gradients.map((gradient) => gradient !== null) }
}

function runBackward(
  { script, isGiven }: TracedBackward,
  within: Graph,
  forward: Frame,
  cotangents: readonly Tensor[],
): (Tensor | null)[] {
  const replay = new Replay(script, cotangents, forward.bindings)
  for (const [tensor, endpoint] of script.constants) {
    const pending = pendingOf(tensor)
    if (pending?.source.graph !== within) continue
    // What only the rule uses has not run yet.
    forward.run(schedule([pending.endpoint], [], forward.has))
    replay.set(endpoint, forward.get(pending.endpoint))
  }
  const gradients = replay.play(undefined)
  return isGiven.map((given) => (given ? gradients.shift()! : null))
}

export function claimNode(
  tracer: Tracer,
  op: Op,
  inputs: readonly Tensor[],
  results: readonly Tensor[],
  attrs: Attrs,
): Tensor[] {
  const { graph } = tracer
  const count = results.length
  const traced = new Map<string, TracedBackward>()
  const claim = (tensors: readonly Tensor[], backward: Backward): Tensor[] =>
    announceClaim(op, tensors.slice(count), tensors.slice(0, count), withBackward(attrs, backward))
  const rewritten: ComposedOp = {
    name: op.name,
    isPassThrough: true,
    run: (tensors) =>
      claim(tensors, () => {
        throw badState('A graph that passes have rewritten has no custom gradients. Differentiate the traced function.')
      }),
  }
  const operation: ClaimOp = {
    ...rewritten,
    rewritten,
    claimed: { op, attrs },
    run: (tensors, _, frame) =>
      claim(tensors, (cotangents, needed) => {
        const key = needed.join()
        if (!traced.has(key)) traced.set(key, traceBackward(graph, attrs.backward as Backward, outputs, needed))
        return runBackward(traced.get(key)!, graph, frame, cotangents)
      }),
  }
  const settledResults = results.map(settled)
  const outputs = tracer.addLike(operation, [...settledResults, ...inputs], {}, settledResults)
  return outputs
}
