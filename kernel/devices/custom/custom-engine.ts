/** The runtime's side of a custom device: it turns tensors into payloads and back, and calls the hooks. */
import { shortDeviceName } from '../../../shared/device-name.ts'
import type { DType } from '../../../shared/dtype.ts'
import { formatShape, sameShape, type Shape, sizeOf } from '../../../shared/shape.ts'
import { Copy } from '../../ops/identity.ts'
import type { Device } from '../../runtime/device.ts'
import { hostDevice } from '../../runtime/device-list.ts'
import { type DeviceSpec, formatDeviceSpec } from '../../runtime/device-spec.ts'
import { unobserved } from '../../runtime/dispatch.ts'
import { badState, describeValue, invalid } from '../../runtime/errors.ts'
import { type Contents, Handle } from '../../runtime/handle.ts'
import { divertingLaunches, type Operand } from '../../runtime/native/launch.ts'
import type { Attrs, Op } from '../../runtime/op.ts'
import { onDevice } from '../../runtime/placement.ts'
import { withPlacement } from '../../runtime/placement-policy.ts'
import { listingOp, prepareOp } from '../../runtime/registry.ts'
import { withRunner } from '../../runtime/runner.ts'
import { dtypeOf } from '../../runtime/signature.ts'
import type { Storage } from '../../runtime/storage.ts'
import { assertTensor, Tensor, typeOf, viewOf } from '../../runtime/tensor.ts'
import type { DeviceHooks } from './hooks.ts'

export class PayloadHandle extends Handle {
  readonly payload: unknown
  private readonly dims: Shape
  private readonly engine: CustomEngine

  constructor(engine: CustomEngine, payload: unknown, dtype: DType, dims: Shape) {
    super(dtype, sizeOf(dims))
    this.engine = engine
    this.payload = payload
    this.dims = dims
  }

  read(): Storage {
    const tensor = this.engine.copyOff(this.payload)
    if (tensor.dtype === this.dtype && sameShape(tensor.dims, this.dims)) return tensor.storage
    const expected = this.dtype + formatShape(this.dims)
    throw invalid(`The copyFrom hook of ${this.engine.label} gave ${typeOf(tensor)} for a tensor that is ${expected}.`)
  }

  override summary(): string | undefined {
    return this.engine.summarize(this.payload)
  }
}

/** It has no gradient rule, since only the device knows what packing means. */
export const CustomPack: Op = prepareOp({
  name: 'CustomPack',
  inputs: { components: { type: 'T', count: 'N' } },
  outputs: { output: 'T' },
  shape: () => [],
  kernel: { compute: () => [] },
})

export class CustomEngine implements Device {
  readonly name: string
  readonly label: string
  readonly spec: Required<DeviceSpec>
  readonly hooks: DeviceHooks
  isDeleted: boolean = false
  /** How many handles hold each payload: a hook may hand the same one out again. */
  private readonly holders: Map<unknown, number> = new Map()
  private readonly collected: FinalizationRegistry<unknown> = new FinalizationRegistry((it) => this.release(it))

  constructor(spec: Required<DeviceSpec>, hooks: DeviceHooks) {
    this.spec = spec
    this.name = formatDeviceSpec(spec)
    this.label = shortDeviceName(this.name)
    this.hooks = hooks
  }

  claims(op: Op): boolean {
    if (this.hooks.accepts === undefined || op === CustomPack) return true
    return this.callHook('accepts', () => this.hooks.accepts!(op.name))
  }

  adopt({ dims, dtype, storage }: Operand): Contents {
    const tensor = new Tensor(dims, dtype, storage, hostDevice)
    return this.hold(
      this.callHook('copyTo', () => this.hooks.copyTo(tensor)),
      dtype,
      dims,
    )
  }

  execute(op: Op, inputs: readonly Tensor[], attrs: Attrs): Tensor[] {
    if (op === Copy) return [this.copyOn(inputs[0])]
    const given = inputs.map((input) => this.presented(input))
    if (op === CustomPack)
      return [
        this.tensorOf(
          this.callHook('pack', () => this.hooks.pack!(given)),
          inputs[0],
        ),
      ]
    // An op with no shape rule gives an empty list here.
    const { kernel, shape } = op.definition
    const shapes = typeof kernel === 'object' && kernel.late === undefined ? undefined : shape(inputs, attrs)
    const payloads = this.callHook('execute', () => listingOp(op, () => this.hooks.execute(op.name, given, attrs)))
    if (!Array.isArray(payloads) || (shapes !== undefined && payloads.length !== shapes.length)) {
      const count = shapes === undefined ? '' : ` (${shapes.length} here)`
      throw invalid(
        `the execute hook of ${this.label} must give an array with a payload for each output${count}, ` +
          `but gave ${describeValue(payloads)}.`,
      )
    }
    return payloads.map((payload, index) => {
      if (shapes === undefined) return this.tensorOf(payload, this.copyOff(payload))
      const dtype = dtypeOf(op, op.outputs[Math.min(index, op.outputs.length - 1)], inputs, attrs)
      return this.tensorOf(payload, { dtype, dims: shapes[index] })
    })
  }

  copyOff(payload: unknown): Tensor {
    const tensor = this.callHook('copyFrom', () => this.hooks.copyFrom(payload))
    assertTensor(tensor, `What the copyFrom hook of ${this.label} returns`)
    if (tensor.home === this) throw invalid(`The copyFrom hook of ${this.label} gave a tensor that is still on it.`)
    return tensor
  }

  summarize(payload: unknown): string | undefined {
    const { hooks } = this
    return hooks.summarize && String(this.callHook('summarize', () => hooks.summarize!(payload) as unknown))
  }

  private copyOn(input: Tensor): Tensor {
    if (input.home === this) return viewOf(input)
    const { dims, dtype, home } = input
    const plain = home.claims === undefined ? viewOf(input) : new Tensor(dims, dtype, input.storage, hostDevice)
    return this.tensorOf(
      this.callHook('copyTo', () => this.hooks.copyTo(plain)),
      input,
    )
  }

  /** A variable is given as the value that it has now, and a setting such as an axis as a tensor on the host. */
  private presented(input: Tensor): unknown {
    const { dims, dtype, contents, home } = input
    if (home !== this) return input.owner === input ? viewOf(input) : input
    return contents instanceof PayloadHandle ? contents.payload : new Tensor(dims, dtype, contents, hostDevice)
  }

  private tensorOf(payload: unknown, { dtype, dims }: Pick<Tensor, 'dtype' | 'dims'>): Tensor {
    return new Tensor(dims, dtype, this.hold(payload, dtype, dims), this)
  }

  private hold(payload: unknown, dtype: DType, dims: Shape): PayloadHandle {
    const handle = new PayloadHandle(this, payload, dtype, dims)
    if (this.hooks.free !== undefined) {
      this.holders.set(payload, (this.holders.get(payload) ?? 0) + 1)
      this.collected.register(handle, payload)
    }
    return handle
  }

  private release(payload: unknown): void {
    const holders = this.holders.get(payload)
    if (holders === undefined) return
    if (holders > 1) return void this.holders.set(payload, holders - 1)
    this.holders.delete(payload)
    this.hooks.free!(payload)
  }

  /** Frees the payloads that are left, while the device can still do so, and then the device. */
  delete(): void {
    if (this.isDeleted) return
    this.isDeleted = true
    const payloads = [...this.holders.keys()]
    this.holders.clear()
    try {
      for (const payload of payloads) this.hooks.free!(payload)
    } finally {
      this.hooks.delete?.()
    }
  }

  private callHook<T>(name: string, hook: () => T): T {
    if (this.isDeleted) throw badState(`${this.label} has been unregistered, and its tensors went with it.`)
    const onHost = (): [T] => onDevice(hostDevice, () => [hook()])
    const [result] = unobserved(() =>
      divertingLaunches(undefined, () => withRunner(undefined, () => withPlacement('silent', onHost))),
    )
    if (!(result instanceof Promise)) return result
    result.catch(() => {})
    throw invalid(`The ${name} hook of ${this.label} returned a promise. Hooks must be synchronous.`)
  }
}
