/** Differentiation as a function of a function, under TensorFlow.js's names. */
import { isFloat } from '../../shared/dtype.ts'
import { formatShape } from '../../shared/shape.ts'
import { Identity } from '../ops/identity.ts'
import { apply } from '../runtime/dispatch.ts'
import { describeValue, invalid, type TapescopeError } from '../runtime/errors.ts'
import { hooks } from '../runtime/hooks.ts'
import { onDevice } from '../runtime/placement.ts'
import { assertTensor, type Tensor, typeOf } from '../runtime/tensor.ts'
import { Variable } from '../runtime/variable.ts'
import { gradientsByName } from './named-gradients.ts'
import { GradientTape } from './tape.ts'

/** The error for a gradient that has to exist, and does not. `what` names the source, as in "argument 0". */
export function disconnectedError(what: string): TapescopeError {
  const explanation = hooks.recorder?.explainNulls?.()
  if (explanation !== undefined) return invalid(`There is no gradient for ${what}.\n${explanation}`)
  return invalid(
    `There is no gradient for ${what}: no differentiable path leads from there to the result. Run every op on the ` +
      'path inside the function, and look for item(), dataSync(), argMax, an integer cast or an assignment along it.',
  )
}

function checkFunction(caller: string, f: unknown): void {
  if (typeof f !== 'function') throw invalid(`${caller} takes a function, but got ${describeValue(f)}.`)
}

/**
 * Fresh tensors with the same values, for a tape to watch. Watching the arguments themselves would confuse them with
 * the same tensors as the function closes over them.
 */
export function watchAliases(caller: string, tape: GradientTape, inputs: readonly Tensor[]): Tensor[] {
  if (!Array.isArray(inputs)) throw invalid(`${caller} takes an array of tensors, but got ${describeValue(inputs)}.`)
  const aliases = inputs.map((input: Tensor, index) => {
    assertTensor(input, `Argument ${index} for ${caller}`)
    if (isFloat(input.dtype)) return onDevice(input.home, () => apply(Identity, [input]))
    throw invalid(
      `${caller} cannot differentiate by ${typeOf(input)}: only floats have gradients. Use cast('float32').`,
    )
  })
  tape.watch(aliases)
  return aliases
}

function resultOf<Value>(caller: string, tape: GradientTape, body: () => Value): Value & Tensor {
  const value = tape.record(() => {
    const result = body()
    // A variable that is itself the result must be read, or the tape would not see it.
    return result instanceof Variable ? (apply(Identity, [result]) as Value) : result
  })
  assertTensor(value, `The result of the function given to ${caller}`)
  return value
}

function differentiate<Value extends Tensor>(
  caller: string,
  f: (...inputs: Tensor[]) => Value,
): (inputs: Tensor[], dy?: Tensor) => { value: Value; grads: Tensor[] } {
  checkFunction(caller, f)
  return (inputs, dy) => {
    const tape = new GradientTape({ watchAccessedVariables: false })
    const aliases = watchAliases(caller, tape, inputs)
    const value = resultOf(caller, tape, () => f(...aliases))
    const gradients = tape.gradient(value, aliases, { outputGradients: dy })
    const missing = gradients.indexOf(null)
    if (missing >= 0) throw disconnectedError(`argument ${missing} of the function given to ${caller}`)
    return { value, grads: gradients as Tensor[] }
  }
}

/** The gradient of `f` as a function: `tf.grad((x) => x.square())(x)` is 2x. `dy` replaces the starting ones. */
export function grad(f: (x: Tensor) => Tensor): (x: Tensor, dy?: Tensor) => Tensor {
  const both = differentiate('tf.grad', f)
  return (x, dy) => both([x], dy).grads[0]
}

/** Like `tf.grad`, for a function of several tensors: `tf.grads((a, b) => a.mul(b))([a, b])` is `[b, a]`. */
export function grads(f: (...inputs: Tensor[]) => Tensor): (inputs: Tensor[], dy?: Tensor) => Tensor[] {
  const both = differentiate('tf.grads', f)
  return (inputs, dy) => both(inputs, dy).grads
}

/** Like `tf.grad`, and also gives the value of `f`. */
export function valueAndGrad<Input extends Tensor, Value extends Tensor>(
  f: (x: Input) => Value,
): (x: Input, dy?: Value) => { value: Value; grad: Input } {
  const both = differentiate('tf.valueAndGrad', f as (x: Tensor) => Value)
  return (x, dy) => {
    const {
      value,
      grads: [gradient],
    } = both([x], dy)
    return { value, grad: gradient as Input }
  }
}

/** Like `tf.grads`, and also gives the value of `f`. */
export function valueAndGrads<Value extends Tensor>(
  f: (...inputs: Tensor[]) => Value,
): (inputs: Tensor[], dy?: Value) => { value: Value; grads: Tensor[] } {
  return differentiate('tf.valueAndGrads', f)
}

/**
 * The value of a scalar function, and its gradients by variable name. Without `varList`, these are for the trainable
 * variables that it depends on. A listed variable that is not trainable gets null.
 */
export function variableGrads<Value extends Tensor>(
  f: () => Value,
  varList?: readonly Variable[],
): { value: Value; grads: Record<string, Tensor> } {
  checkFunction('tf.variableGrads', f)
  if (varList !== undefined && !(Array.isArray(varList) && varList.every((item) => item instanceof Variable))) {
    throw invalid(`The varList of tf.variableGrads must be an array of variables, but is ${describeValue(varList)}.`)
  }
  const tape = new GradientTape()
  const value = resultOf('tf.variableGrads', tape, f)
  if (value.dims.length > 0) {
    throw invalid(
      `The function given to tf.variableGrads must return a scalar, not shape ${formatShape(value.dims)}. End it with mean() or sum().`,
    )
  }
  const variables: readonly Variable[] = varList === undefined ? tape.watchedVariables() : [...new Set(varList)]
  const gradients = tape.gradient(value, variables)
  if (gradients.every((gradient) => gradient === null)) throw disconnectedError('any trainable variable')
  const pairs = variables.map((variable, index) => [variable, gradients[index]] as const)
  return {
    value,
    grads: gradientsByName(
      'tf.variableGrads',
      pairs.filter(([{ trainable }, gradient]) => gradient || !trainable),
    ),
  }
}

/** The second derivatives of a scalar function, with shape `[...x, ...x]`. They are zeros where the gradient is constant. */
export function hessian(f: (x: Tensor) => Tensor): (x: Tensor) => Tensor {
  checkFunction('tf.hessian', f)
  return (x) => {
    const outer = new GradientTape({ watchAccessedVariables: false })
    outer.expectsNull = true
    const [alias] = watchAliases('tf.hessian', outer, [x])
    const {
      value,
      grads: [gradient],
    } = outer.record(() => differentiate('tf.hessian', f)([alias]))
    if (value.size !== 1) {
      throw invalid(
        `The function given to tf.hessian must return one number, not shape ${formatShape(value.dims)}. End it with sum().`,
      )
    }
    return outer.jacobian(gradient, alias, { unconnected: 'zero' })
  }
}
