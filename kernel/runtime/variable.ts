import { Reason } from '../../shared/recording/placement.ts'
import { sameShape } from '../../shared/shape.ts'
import { copyTo, settled } from './dispatch.ts'
import { invalid } from './errors.ts'
import { hooks } from './hooks.ts'
import { withObservers } from './observers.ts'
import { currentDevice } from './placement.ts'
import { allowCopyToVariable } from './placement-policy.ts'
import type { AnyRank, Rank } from './rank.ts'
import { runners, settledContents } from './runner.ts'
import { assertTensor, nextTensorId, Tensor, typeOf } from './tensor.ts'

let nextSerial = 0

/** The serial number that the next variable will get. */
export function variablesMade(): number {
  return nextSerial
}

/** A tensor whose elements can be replaced. Its shape, dtype and device never change. Make one with `tf.variable`. */
export class Variable<out R extends Rank = AnyRank> extends Tensor<R> {
  /** Whether tapes watch it by themselves and optimizers update it. */
  trainable: boolean
  /** The name given when it was made, or else a number. Names may repeat. */
  readonly name: string
  /** Unlike `id`, this stays the same through assignments. @internal */
  readonly serial: number = nextSerial++
  /** @internal */
  readonly hasGivenName: boolean
  /** What the debugger calls it, if that is not left to the code. @internal */
  readonly label: string | undefined

  /** @internal */
  constructor(initial: Tensor, trainable: boolean, name: string | undefined, label: string | undefined = name) {
    if (!(initial instanceof Tensor) || typeof trainable !== 'boolean') {
      throw invalid('Make a variable with tf.variable(initial), not with new.')
    }
    const { tracer } = hooks
    const value = tracer === undefined ? initial : tracer.initialValue(initial)
    super(value.dims, value.dtype, settledContents(value), tracer === undefined ? currentDevice() : value.home)
    this.owner = this
    this.trainable = trainable
    this.name = name ?? String(this.serial)
    this.hasGivenName = name !== undefined
    this.label = label
    hooks.recorder?.variableCreated(this, settled(value))
  }

  /** Replaces the elements with those of a tensor of the same shape and dtype. No gradient flows through this. */
  assign(value: Tensor): this {
    assertTensor(value, 'The value assigned to a variable')
    if (this.isUnevenWith(value)) return this.updateEach(value, (part, piece) => part.assign(piece))
    if (value.dtype !== this.dtype || !sameShape(value.dims, this.dims)) {
      const fix = value.dtype === this.dtype ? 'Reshape the value' : `Use cast('${this.dtype}')`
      throw invalid(`Cannot assign ${typeOf(value)} to the variable "${this.name}", which is ${typeOf(this)}. ${fix}.`)
    }
    if (hooks.tracer !== undefined) {
      hooks.tracer.assign(this, value)
      return this
    }
    const placed = value.home === this.home ? value : this.broughtHome(value)
    const source = hooks.recorder === undefined ? placed : settled(placed)
    const runner = runners.current
    const old = this.contents
    // The old elements are swapped out, never overwritten: tapes and earlier results may still hold them.
    this.contents = runner === undefined ? settledContents(placed) : runner.assign(this, placed)
    this.id = nextTensorId()
    hooks.recorder?.assigned(this, source, old)
    return this
  }

  /** Whether this is a parallel variable whose components may fare differently with a value. @internal */
  isUnevenWith(value: Tensor): boolean {
    return this.home.spread !== undefined && value.home === this.home && Number.isNaN(this.size + value.size)
  }

  /** Updates each component by itself. Where one fails, the others keep their update. @internal */
  updateEach(value: Tensor, update: (part: Variable, piece: Tensor) => void): this {
    const [updated, errors] = this.home.spread!.updateEach(this, value, update)
    const old = this.contents
    this.contents = updated.contents
    this.id = nextTensorId()
    hooks.recorder?.assigned(this, updated, old)
    if (errors.length > 0) throw errors[0]
    return this
  }

  private broughtHome(value: Tensor): Tensor {
    allowCopyToVariable(this.name, value, this.home)
    return withObservers([], () => copyTo(this.home, value, Reason.ImplicitCopy))
  }
}
