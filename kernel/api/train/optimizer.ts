import { Reason } from '../../../shared/recording/placement.ts'
import { disconnectedError } from '../../autodiff/functional.ts'
import { gradientsByName, variablesOf } from '../../autodiff/named-gradients.ts'
import { GradientTape } from '../../autodiff/tape.ts'
import { describeValue, invalid } from '../../runtime/errors.ts'
import { hooks } from '../../runtime/hooks.ts'
import { withObservers } from '../../runtime/observers.ts'
import { onDevice } from '../../runtime/placement.ts'
import { runners, withRunner } from '../../runtime/runner.ts'
import { assertTensor, type Scalar, Tensor, typeOf } from '../../runtime/tensor.ts'
import { changeHost, readState, type State, writeState } from '../../runtime/tracing.ts'
import { Variable } from '../../runtime/variable.ts'
import { scalar, zerosLike } from '../functions/creation.ts'
import { clone } from '../functions/identity.ts'
import { pairGradients, type VariableGradients } from './gradient-pairs.ts'
import { type NamedTensor, SlotStore } from './slots.ts'

const ITERATIONS = 'iter'

function checkRate(value: number): number {
  if (Number.isFinite(value)) return value
  throw invalid(`An optimizer's learningRate must be a finite number, such as 0.01, not ${describeValue(value)}.`)
}

function distinctVariables(caller: string, varList: readonly Variable[]): Variable[] {
  if (!Array.isArray(varList) || varList.length === 0) {
    throw invalid(`${caller}: varList must be an array of one or more variables, but is ${describeValue(varList)}.`)
  }
  const stray = varList.findIndex((item) => !(item instanceof Variable))
  if (stray >= 0) {
    throw invalid(
      `${caller}: varList[${stray}] is ${describeValue(varList[stray])}, not a variable. ` +
        'Make it with tf.variable, and change it with assign rather than with =.',
    )
  }
  return [...new Set<Variable>(varList)]
}

/** The loss, and its gradient for each variable that it depends on. */
function differentiate(
  caller: string,
  f: () => Tensor,
  varList: readonly Variable[] | null | undefined,
): { value: Tensor; gradients: Map<Variable, Tensor> } {
  if (typeof f !== 'function') {
    throw invalid(`${caller} takes a function that computes the loss, as in () => loss(x), not ${describeValue(f)}.`)
  }
  const listed = varList == null ? undefined : distinctVariables(caller, varList)
  const tape = new GradientTape()
  const value = tape.record(() => {
    const loss: unknown = f()
    // A variable that is itself the loss must be read, or the tape would not see it.
    return loss instanceof Variable ? clone(loss) : loss
  })
  assertTensor(value, `${caller}: what the function returns`)
  if (value.rank !== 0) {
    throw invalid(`${caller}: the loss must be a scalar, but is ${typeOf(value)}. Reduce it, as with mean().`)
  }
  const variables = listed ?? tape.watchedVariables()
  const gradients = new Map<Variable, Tensor>()
  tape.gradient(value, variables).forEach((gradient, index) => {
    if (gradient !== null) gradients.set(variables[index], gradient)
  })
  if (gradients.size === 0) throw disconnectedError(`any trainable variable in ${caller}`)
  return { value, gradients }
}

/** If an async executor discards a step, the slots fall back to what they were, as the variable does. */
function succeeding(state: State, values: readonly Tensor[]): readonly Tensor[] {
  const runner = runners.current
  if (runner === undefined) return values
  const previous = state.read()
  values.forEach((value, index) => (value.contents = runner.assign(previous[index], value)))
  return values
}

/** Updates variables from their gradients. Make one with `tf.train.sgd`, `tf.train.adam` and the like. */
export abstract class Optimizer {
  private rate: number
  /** @internal */
  updates: number = 0
  /** Checkpoints know the variables themselves, and so use this rather than `getWeights`. @internal */
  readonly slots: SlotStore
  /** The variables of the last `computeGradients`, whose names mean them until their gradients are applied. */
  private differentiated: ReadonlyMap<string, Variable> | undefined
  private readonly states: WeakMap<Variable, State> = new WeakMap()

  /** @internal */
  constructor(learningRate: number, slotNames: readonly string[]) {
    this.rate = checkRate(learningRate)
    this.slots = new SlotStore(slotNames)
    hooks.recorder?.optimizerCreated?.(this)
  }

  /** The variable's next value, followed by those of its slots. @internal */
  protected abstract next(variable: Variable, gradient: Tensor, slots: readonly Tensor[]): Tensor[]

  /** @internal */
  protected initialSlot(variable: Variable): Tensor {
    return zerosLike(variable)
  }

  /** The step size. Set it between updates to follow a schedule. */
  get learningRate(): number {
    return this.rate
  }

  set learningRate(value: number) {
    checkRate(value)
    changeHost('learning rate', () => {
      const before = this.rate
      this.rate = value
      return () => void (this.rate = before)
    })
  }

  /** Sets `learningRate`. */
  setLearningRate(learningRate: number): void {
    this.learningRate = learningRate
  }

  /** The number of updates so far. */
  get iterations(): number {
    return this.updates
  }

  /**
   * Takes one step: calls `f` for a scalar loss, and updates the trainable variables that it used, or only those in
   * `varList`. Variables without a gradient are skipped, and it throws if none has one.
   * @returns The loss before the step if `returnCost` is set, or else null.
   */
  minimize(f: () => Tensor, returnCost: true, varList?: readonly Variable[] | null): Scalar
  /** Takes one step on the scalar loss that `f` computes. It returns that loss only if `returnCost` is set. */
  minimize(f: () => Tensor, returnCost?: boolean, varList?: readonly Variable[] | null): Scalar | null
  minimize(f: () => Tensor, returnCost: boolean = false, varList?: readonly Variable[] | null): Scalar | null {
    if (typeof returnCost === 'object' && returnCost !== null) {
      throw invalid('minimize takes the variables third, as in optimizer.minimize(f, true, [w, b]).')
    }
    const { value, gradients } = differentiate('minimize', f, varList)
    this.update(gradients)
    return returnCost ? value : null
  }

  /** The scalar loss that `f` computes, and its gradients under the variables' names, for `applyGradients`. */
  computeGradients(
    f: () => Tensor,
    varList?: readonly Variable[] | null,
  ): { value: Scalar; grads: Record<string, Tensor> } {
    const { value, gradients } = differentiate('computeGradients', f, varList)
    const grads = gradientsByName('computeGradients', [...gradients])
    this.differentiated = variablesOf(grads)
    return { value, grads }
  }

  /**
   * Takes one step with gradients that you computed: `[gradient, variable]` pairs, `{ name, tensor }` entries, or a map
   * from names. The map from `variableGrads` or `computeGradients` knows its variables. Elsewhere a name means the
   * variable that `computeGradients` has just used, or else the latest one made with it. Null gradients are skipped.
   */
  applyGradients(variableGradients: VariableGradients): void {
    this.update(pairGradients(variableGradients, variablesOf(variableGradients) ?? this.differentiated))
    this.differentiated = undefined
  }

  private update(pairs: ReadonlyMap<Variable, Tensor>): void {
    const variables = [...pairs.keys()]
    const gradients = [...pairs.values()]
    const hasSlots = this.slots.slotNames.length > 0
    // Restored state finds its variables here, and needs to see them all at once.
    const admit = (): (() => void) => {
      this.slots.of(variables)
      return () => {}
    }
    if (hasSlots) changeHost('slots', admit)
    const states = hasSlots ? variables.map((variable) => this.stateOf(variable)) : undefined
    const { recorder } = hooks
    recorder?.updateStarted(this, variables, gradients)
    try {
      // Nothing changes until every new value exists, so that an error or an interrupt leaves no half-made step.
      const results = withObservers([], () =>
        variables.map((variable, index) =>
          onDevice(
            variable.home,
            () => this.next(variable, gradients[index], states === undefined ? [] : readState(states[index])),
            Reason.Variable,
          ),
        ),
      )
      results.forEach((result, index) => {
        variables[index].assign(result[0])
        if (states !== undefined) writeState(states[index], result.slice(1))
      })
      changeHost('iterations', () => {
        const before = this.updates++
        return () => void (this.updates = before)
      })
    } finally {
      recorder?.updateEnded(this)
    }
  }

  /** The variable's slots. They are looked up at each use, because `setWeights` may replace them. */
  private stateOf(variable: Variable): State {
    let state = this.states.get(variable)
    if (state === undefined) {
      const { slots } = this
      const initial = (): Tensor => withRunner(undefined, () => this.initialSlot(variable))
      state = {
        name: `${variable.name}: ${slots.slotNames.join(', ')}`,
        types: slots.slotNames.map(() => ({ dtype: variable.dtype, shape: variable.dims })),
        read: () => slots.peek(variable) ?? slots.slotNames.map(initial),
        write: (values) => slots.put(variable, succeeding(state!, values)),
      }
      this.states.set(variable, state)
    }
    return state
  }

  /** The optimizer's state: the number of updates, and what it remembers about each variable. */
  async getWeights(): Promise<NamedTensor[]> {
    return [{ name: ITERATIONS, tensor: scalar(this.updates, 'int32') }, ...this.slots.save()]
  }

  /** Restores what `getWeights` gave. Variables find their state by name, or else in the order of their making. */
  async setWeights(weights: readonly NamedTensor[]): Promise<void> {
    const isNamedTensor = (item?: NamedTensor): boolean =>
      typeof item?.name === 'string' && item.tensor instanceof Tensor
    if (!Array.isArray(weights) || !weights.every(isNamedTensor)) {
      throw invalid(`setWeights takes the { name, tensor } entries of getWeights, but got ${describeValue(weights)}.`)
    }
    const entries: readonly NamedTensor[] = weights
    const counter = entries.find(({ name }) => name === ITERATIONS)?.tensor
    const updates = counter?.size === 1 ? counter.item() : NaN
    if (!Number.isInteger(updates) || updates < 0) {
      throw invalid(`setWeights: the weights must include "${ITERATIONS}", the number of updates so far.`)
    }
    const slots = entries.filter(({ name }) => name !== ITERATIONS)
    this.slots.restore(withObservers([], () => slots.map(({ name, tensor }) => ({ name, tensor: clone(tensor) }))))
    this.updates = updates
  }

  /** Does nothing: an optimizer's state is garbage collected. */
  dispose(): void {}
}
