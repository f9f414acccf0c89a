/** Runs a program on copies of its recorded tensors. No variable is read or assigned, and no random number is drawn. */
import { type DType, isFloat } from '../../../shared/dtype.ts'
import { sameShape } from '../../../shared/shape.ts'
import { pullBack } from '../../autodiff/rules.ts'
import { add, cast, mul, sub, sumTo, transpose, zerosLike } from '../../ops/algebra.ts'
import { dispatch } from '../../runtime/dispatch.ts'
import { TapescopeError } from '../../runtime/errors.ts'
import { inputOf, type OpCall } from '../../runtime/op.ts'
import { currentDevice } from '../../runtime/placement.ts'
import { Tensor, typeOf } from '../../runtime/tensor.ts'
import { gradientKey, isConstant } from '../differentiate.ts'
import type { Frozen } from '../journal.ts'
import type { Instruction, Program, Step } from './program.ts'

export interface ReplayOptions {
  /** Every float is held in this, and every op runs again. Otherwise only the ops whose inputs have changed do. */
  readonly dtype?: DType
  /** Gives the values that have not changed, in place of the recording. */
  readonly base?: Replay
  /** What to do to a tensor, by its id, as soon as it exists. */
  readonly edits?: ReadonlyMap<number, (tensor: Tensor) => Tensor>
  /** Whether a change goes on into an instruction's input. All do by default. */
  readonly follows?: (instruction: Instruction, position: number) => boolean
  /** The edits are for finite differences. Cholesky reads one triangle, and its gradient is that of a symmetric change. */
  readonly isNudge?: boolean
}

/** The gradients of a replayed pass, by `gradientKey`, and what each step sent to each position. */
export interface Pulled {
  readonly gradients: ReadonlyMap<number, Tensor>
  readonly sent: ReadonlyMap<Step, readonly (Tensor | null)[]>
}

function detached({ dims, dtype, storage }: Frozen): Tensor {
  return new Tensor(dims, dtype, storage, currentDevice())
}

function movedSymmetrically(from: Tensor, to: Tensor): Tensor {
  const half = mul(sub(to, from), 0.5)
  const axes = [...from.dims.keys()]
  return add(from, add(half, transpose(half, [...axes.slice(0, -2), ...axes.slice(-2).reverse()])))
}

/** The values of one run of a program, by the ids of the recorded tensors that they stand for. */
export class Replay {
  readonly dtype: DType | undefined
  /** The ops that kept their recorded results, and those that ran in their recorded dtype. */
  readonly notRun: Set<string>
  readonly notConverted: Set<string>
  private readonly options: ReplayOptions
  private readonly changed: Map<number, Tensor> = new Map()
  private readonly unchanged: Map<number, Tensor> = new Map()
  /** Random draws, and what is made of them and of numbers alone. */
  private readonly draws: Set<number> = new Set()

  constructor(options: ReplayOptions = {}) {
    this.options = options
    this.dtype = options.dtype ?? options.base?.dtype
    this.notRun = options.base?.notRun ?? new Set()
    this.notConverted = options.base?.notConverted ?? new Set()
  }

  isChanged({ id }: Frozen): boolean {
    return this.changed.has(id) || (this.options.edits?.has(id) ?? false)
  }

  get(recorded: Frozen): Tensor {
    const known = this.changed.get(recorded.id)
    if (known !== undefined) return known
    const original = this.original(recorded)
    return this.isChanged(recorded) ? this.set(recorded, original) : original
  }

  set({ id }: Frozen, tensor: Tensor): Tensor {
    const edited = this.options.edits?.get(id)?.(tensor) ?? tensor
    this.changed.set(id, edited)
    return edited
  }

  run(instructions: readonly Instruction[]): this {
    const { follows, dtype, isNudge } = this.options
    for (const instruction of instructions) {
      const { call, inputs, outputs } = instruction
      const isMoved = inputs.map((input, at) => this.isChanged(input) && (follows?.(instruction, at) ?? true))
      // A variable is given as it was, whatever it was set from, unless that was changed on purpose.
      const isDue = dtype === undefined ? isMoved.includes(true) : call !== undefined || !outputs[0].owner
      if (!isDue || (call !== undefined && this.keepsResult(call))) continue
      const given = inputs.map((input, at) => (isMoved[at] ? this.get(input) : this.original(input)))
      if (isNudge && call?.op.name === 'Cholesky') given[0] = movedSymmetrically(this.original(inputs[0]), given[0])
      const results = call === undefined || call.op.name === 'CheckNumerics' ? given : this.execute(call, given)
      outputs.forEach((output, at) => this.set(output, results[at]))
    }
    return this
  }

  /** What a step's rule sends to the inputs that got something from it in the recording. */
  pull({ call, cotangents, contributions, rule }: Step, arriving: readonly Tensor[]): (Tensor | null)[] {
    let raws: (Tensor | null)[] = call.inputs.map(() => null)
    if (rule !== undefined) {
      const inner = new Replay({ base: this, dtype: this.dtype })
      for (const { inputs } of rule)
        for (const input of inputs) if (this.isChanged(input)) inner.set(input, this.get(input))
      cotangents.forEach((cotangent, at) => inner.set(cotangent, arriving[at]))
      inner.run(rule)
      for (const { input, raw } of contributions) raws[input] = inner.get(raw)
    } else if (call.op.name === 'CheckNumerics') raws = [...arriving]
    else {
      const needed = call.inputs.map(() => false)
      for (const { input } of contributions) needed[input] = true
      const inputs = call.inputs.map((input) => this.get(input))
      const outputs = call.outputs.map((output) => this.get(output))
      raws = this.inBestDType(call, inputs, (prepared, attrs, convert) => {
        const again = { ...call, inputs: prepared, outputs: outputs.map(convert), attrs, device: currentDevice() }
        return pullBack(again, arriving.map(convert), needed)
      })
    }
    return raws.map((raw, at) => raw && sumTo(this.converted(raw), call.inputs[at].dims))
  }

  /** Runs the pass, from other seeds if they are given. Where `isCut` says so, nothing goes back to an input. */
  backward(
    program: Program,
    { seeds, isCut }: { seeds?: readonly Tensor[]; isCut?: (step: Step, position: number) => boolean } = {},
  ): Pulled {
    const gradients = new Map<number, Tensor>()
    const sent = new Map<Step, (Tensor | null)[]>()
    const arrive = (at: Frozen, gradient: Tensor): void => {
      const earlier = gradients.get(gradientKey(at))
      gradients.set(gradientKey(at), earlier === undefined ? gradient : add(earlier, gradient))
    }
    program.seeds.forEach(({ tensor, gradient }, at) => arrive(tensor, seeds?.[at] ?? this.get(gradient)))
    for (const step of program.steps) {
      const { inputs, outputs } = step.call
      const arrived = step.cotangents.map((_, at) => gradients.get(outputs[at].id))
      if (arrived.every((gradient) => gradient === undefined)) continue
      const arriving = arrived.map((gradient, at) => gradient ?? zerosLike(this.get(outputs[at])))
      const leaving = this.pull(step, arriving).map((gradient, at) => (isCut?.(step, at) ? null : gradient))
      leaving.forEach((gradient, at) => gradient && arrive(inputs[at], gradient))
      sent.set(step, leaving)
    }
    return { gradients, sent }
  }

  private original(recorded: Frozen): Tensor {
    if (this.options.base !== undefined) return this.options.base.get(recorded)
    const tensor = this.unchanged.get(recorded.id) ?? this.converted(detached(recorded))
    this.unchanged.set(recorded.id, tensor)
    return tensor
  }

  private converted(tensor: Tensor): Tensor {
    return this.dtype !== undefined && isFloat(tensor.dtype) ? cast(tensor, this.dtype) : tensor
  }

  /** Random ops keep their draws. So does a mask made from them, which rounding would otherwise change. */
  private keepsResult({ op, inputs, outputs }: OpCall): boolean {
    const isStateful = op.definition.stateful === true && op.name !== 'CheckNumerics'
    if (isStateful && inputs.some((input, at) => !inputOf({ op, inputs }, at).host && this.isChanged(input))) {
      this.notRun.add(op.name)
    }
    const isDrawn = (input: Tensor): boolean => this.draws.has(input.id) && !this.options.edits?.has(input.id)
    const isOfDraws = isStateful || (inputs.some(isDrawn) && inputs.every((it) => isDrawn(it) || isConstant(it)))
    if (isOfDraws) for (const { id } of outputs) this.draws.add(id)
    return isStateful || (isOfDraws && this.options.dtype !== undefined && !isFloat(outputs[0].dtype))
  }

  private execute(call: OpCall, inputs: readonly Tensor[]): Tensor[] {
    const results = this.inBestDType(call, inputs, (prepared, attrs) => dispatch(call.op, prepared, attrs))
    return call.outputs.map((output, at) => {
      if (results[at] !== undefined && sameShape(results[at].dims, output.dims)) return this.converted(results[at])
      throw new Error(`${call.op.name} no longer gives ${typeOf(output)}, so the ops after it cannot be replayed.`)
    })
  }

  /** Calls `body` with the call's inputs and attrs in the replay's dtype or, if the op refuses that, in their own. */
  private inBestDType<T>(
    call: OpCall,
    inputs: readonly Tensor[],
    body: (inputs: Tensor[], attrs: OpCall['attrs'], convert: (tensor: Tensor, output: number) => Tensor) => T,
  ): T {
    const { dtype } = this
    const given = inputs.map((input, at) => (inputOf(call, at).host ? detached(call.inputs[at]) : input))
    const isCastToFloat = dtype !== undefined && call.op.name === 'Cast' && isFloat(call.outputs[0].dtype)
    try {
      return body(given, isCastToFloat ? { DstT: dtype, Truncate: false } : call.attrs, (tensor) => tensor)
    } catch (error) {
      if (dtype === undefined || !(error instanceof TapescopeError) || error.code !== 'INVALID_ARGUMENT') throw error
      const asRecorded = given.map((input, at) => cast(input, call.inputs[at].dtype))
      const result = body(asRecorded, call.attrs, (tensor, output) => cast(tensor, call.outputs[output].dtype))
      this.notConverted.add(call.op.name)
      return result
    }
  }
}
