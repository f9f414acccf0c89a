/** Functions whose derivative is not that of their ops. Each is its body's ops, then one op that claims their results. */
import { isFloat } from '../../shared/dtype.ts'
import { Identity } from '../ops/identity.ts'
import { onScopesAbandoned } from '../runtime/abandon.ts'
import { announce, apply, readVariable, settled } from '../runtime/dispatch.ts'
import { badState, describeValue, invalid } from '../runtime/errors.ts'
import { hooks } from '../runtime/hooks.ts'
import { type Observer, observers, withObservers } from '../runtime/observers.ts'
import type { Attrs, JvpRule, Op } from '../runtime/op.ts'
import { currentPlacement } from '../runtime/placement.ts'
import { recordDraws, replayDraws } from '../runtime/random.ts'
import { prepareOp } from '../runtime/registry.ts'
import { runSynchronously } from '../runtime/scope.ts'
import { assertTensor, Tensor, viewOf } from '../runtime/tensor.ts'
import type { Variable } from '../runtime/variable.ts'
import { customBodies } from './rules.ts'
import { flatten, replaceTensors, type TensorStructure, unflatten } from './structure.ts'
import { GradientTape } from './tape.ts'

export type Backward = (cotangents: readonly Tensor[], needed: readonly boolean[]) => readonly (Tensor | null)[]

function claimingOp(name: string, rule: string, jvp?: JvpRule): Op {
  return prepareOp({
    name,
    inputs: { inputs: { type: 'T', count: 'N' } },
    outputs: { outputs: { type: 'T', count: 'M' } },
    // It is announced, never dispatched: the body has already computed its outputs.
    shape: () => [],
    kernel: 'view',
    vjp: (cotangents, { attrs }, needed) => (attrs as { backward: Backward }).backward(cotangents, needed),
    jvp,
    formula: { forward: String.raw`f(#0, \dots)`, backward: [rule], tangent: String.raw`\text{gradFunc}^\top(#t0)` },
  })
}

const CustomGradient = claimingOp('CustomGradient', String.raw`\text{gradFunc}(#g)`)
const RecomputeGradient = claimingOp('RecomputeGradient', String.raw`#g \cdot f'(#0)`, () => {
  throw badState(
    'tf.recomputeGrad does not work in forward mode, which keeps no values anyway. Call the function itself.',
  )
})

/** Announces an op that gave these results from these inputs, none of which is a variable. `attrs` has its `backward`. */
export function announceClaim(op: Op, inputs: readonly Tensor[], results: readonly Tensor[], attrs: Attrs): Tensor[] {
  const outputs = hooks.tracer?.claim(op, inputs, results, attrs) ?? results.map((result) => viewOf(result))
  const { device, reason } = currentPlacement()
  announce({ op, inputs, outputs, attrs, device: hooks.tracer === undefined ? device : outputs[0].home, reason })
  return outputs
}

function claim(
  op: Op,
  inputs: readonly Tensor[],
  variables: readonly Variable[],
  results: readonly Tensor[],
  backward: Backward,
  forward?: (...inputs: Tensor[]) => Tensor,
): Tensor[] {
  // Not enumerable, so that whoever lists the attrs finds only data.
  const attrs = Object.defineProperties(
    {},
    { backward: { value: backward }, forward: { value: forward }, arity: { value: inputs.length } },
  )
  return announceClaim(op, [...inputs, ...variables.map(readVariable)], results, attrs)
}

/** Runs `body` under `active`, and notes which float variables it reads. */
function noteVariables<T>(
  active: readonly Observer[],
  scopeName: string,
  body: () => T,
): [result: T, variables: Variable[]] {
  const variables = new Set<Variable>()
  const noting: Observer = {
    variableRead(variable) {
      if (isFloat(variable.dtype)) variables.add(variable)
    },
    observe() {},
  }
  const result = withObservers([...active, noting], () => runSynchronously(scopeName, body))
  return [result, [...variables].sort((a, b) => a.serial - b.serial)]
}

onScopesAbandoned(() => (customBodies.open = 0))

export function asCustomBody<T>(body: () => T): T {
  customBodies.open++
  try {
    return body()
  } finally {
    customBodies.open--
  }
}

/** Keeps tensors from the forward pass for `gradFunc`. */
export type GradSaveFunc = (tensors: Tensor[]) => void

type GradientList = Tensor | null | readonly (Tensor | null)[]

/** What the function given to `tf.customGrad` returns. */
export interface CustomGradient<Value extends Tensor = Tensor> {
  readonly value: Value
  /** The gradient for each argument, from the gradient `dy` of the value and the saved tensors. */
  readonly gradFunc: (dy: Value, saved: Tensor[]) => GradientList
  /** The gradient for each trainable variable that the function reads. It is required if there are any. */
  readonly variableGradFunc?: (dy: Value, saved: Tensor[], variables: Variable[]) => GradientList
}

function listed(name: string, gradients: GradientList, count: number, noun: string): readonly (Tensor | null)[] {
  const list = Array.isArray(gradients) ? (gradients as (Tensor | null)[]) : [gradients as Tensor | null]
  if (gradients !== undefined && list.length === count) return list
  const got = gradients === undefined ? 'nothing' : list.length
  throw invalid(
    `${name} of a custom gradient must return one gradient for each of the ${count} ${noun}, but returned ${got}.`,
  )
}

/**
 * Makes a function with a gradient of your own. `f` gets the tensor arguments and then `save`.
 *
 * ```ts
 * const straightThrough = tf.customGrad((x) => ({ value: (x as tf.Tensor).round(), gradFunc: (dy) => dy }))
 * ```
 */
export function customGrad<Value extends Tensor = Tensor>(
  // Any parameter list will do, so that `(x: tf.Tensor, save: tf.GradSaveFunc) => …` needs no casts.
  f: { bivariant(...inputs: (Tensor | GradSaveFunc)[]): CustomGradient<Value> }['bivariant'],
): (...inputs: Tensor[]) => Value {
  if (typeof f !== 'function') throw invalid(`tf.customGrad takes a function, but got ${describeValue(f)}.`)
  return function forward(...given): Value {
    for (const input of given) assertTensor(input, 'Each argument of a function made by tf.customGrad')
    const inputs = given.map(settled)
    let saved: Tensor[] = []
    const save: GradSaveFunc = (tensors) => {
      saved = flatten(tensors, 'What save is given').tensors.map(settled)
    }
    // Open tapes see the body too, so that a gradFunc that uses its results can be differentiated again.
    const [result, read] = noteVariables(observers.active, 'tf.customGrad', () =>
      asCustomBody(() => f(...inputs, save)),
    )
    const variables = read.filter(({ trainable }) => trainable)
    if (!(result?.value instanceof Tensor) || typeof result.gradFunc !== 'function') {
      throw invalid('The function given to tf.customGrad must return { value, gradFunc }: a tensor and a function.')
    }
    const { value, gradFunc, variableGradFunc } = result
    if (variables.length > 0 && typeof variableGradFunc !== 'function') {
      throw invalid(
        `The function given to tf.customGrad reads the variable "${variables[0].name}", which would silently get no ` +
          'gradient. Pass it as an argument, or also return variableGradFunc(dy, saved, variables).',
      )
    }
    const backward: Backward = ([dy]) => [
      ...listed('gradFunc', gradFunc(dy as Value, [...saved]), inputs.length, 'arguments'),
      ...(variables.length > 0
        ? listed(
            'variableGradFunc',
            variableGradFunc!(dy as Value, [...saved], [...variables]),
            variables.length,
            'variables',
          )
        : []),
    ]
    return claim(CustomGradient, inputs, variables, [value], backward, forward)[0] as Value
  }
}

/**
 * Makes a function that keeps none of its intermediate values, and runs again in the backward pass, with variables as
 * they are then. Random ops draw the same numbers both times. Arguments may hold tensors in arrays and plain objects.
 * Tensors that it closes over get no gradient.
 */
export function recomputeGrad<Inputs extends unknown[], Result extends TensorStructure>(
  f: (...inputs: Inputs) => Result,
): (...inputs: Inputs) => Result {
  if (typeof f !== 'function') throw invalid(`tf.recomputeGrad takes a function, but got ${describeValue(f)}.`)
  return (...given) => {
    const inputs: Tensor[] = []
    // Views, so that every holder of a tensor is copied now, and the caller may change it before the backward pass.
    const args = replaceTensors(given, (tensor) => viewOf(inputs[inputs.push(settled(tensor)) - 1]))
    const run = (tensors: readonly Tensor[]): Result => {
      let next = 0
      // A variable that is returned as it is counts as read.
      return replaceTensors(f(...replaceTensors(args, () => tensors[next++])), settled)
    }
    const [[result, variables], draws] = recordDraws(() => noteVariables([], 'tf.recomputeGrad', () => run(inputs)))
    const backward: Backward = (outputGradients, needed) => {
      const tape = new GradientTape({ name: 'recomputed', watchAccessedVariables: false })
      const aliases = inputs.map((input) => apply(Identity, [input]))
      const sources = [...aliases, ...variables].filter((_, index) => needed[index])
      tape.watch(sources)
      const [again, drewAlike] = replayDraws(draws, () => tape.record(() => run(aliases)))
      if (!drewAlike) {
        throw badState(
          'The function given to tf.recomputeGrad ran other random ops the second time, so its gradient would be that ' +
            'of another result. Make its variables before calling it, and let it do the same at every call.',
        )
      }
      const gradients = tape.gradient(again, sources, { outputGradients })
      let next = 0
      return needed.map((isNeeded) => (isNeeded ? gradients[next++] : null))
    }
    const results = flatten(result, 'The result of a function given to tf.recomputeGrad').tensors
    return unflatten(result, claim(RecomputeGradient, inputs, variables, results, backward)) as Result
  }
}
