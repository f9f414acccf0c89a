import { type DType, DTYPES } from '../../../shared/dtype.ts'
import type { Shape } from '../../../shared/shape.ts'
import { onScopesAbandoned } from '../abandon.ts'
import { type ErrorCode, STATUS_CODES, TapescopeError } from '../errors.ts'
import type { Contents } from '../handle.ts'
import { hooks } from '../hooks.ts'
import type { Storage } from '../storage.ts'
import { addon } from './addon.ts'
import { Kernel } from './enums.ts'

/** What a kernel needs of a tensor. A plain object can present the same storage under another shape. */
export interface Operand {
  readonly dtype: DType
  readonly dims: Shape
  /** If `contents` is a handle, asking for this waits or copies. */
  readonly storage: Storage
  readonly contents?: Contents
}

/** One run of a native kernel. Its operands are plain, and hold on to their storage. */
export interface Launch {
  readonly kernel: number
  readonly inputs: readonly Operand[]
  readonly outputs: readonly Operand[]
  readonly parameters: readonly number[]
}

/** Takes the launches that ops' kernels make, which then do not run. */
export interface LaunchSink {
  add(launch: Launch): void
  /** JS is about to look at these elements, as `Range` and `CheckNumerics` do, so they must be computed by now. */
  beforeRead(operand: Operand): void
}

export const diversion: { sink: LaunchSink | undefined } = { sink: undefined }
onScopesAbandoned(() => (diversion.sink = undefined))

export function divertingLaunches<T>(sink: LaunchSink | undefined, body: () => T): T {
  const previous = diversion.sink
  diversion.sink = sink
  try {
    return body()
  } finally {
    diversion.sink = previous
  }
}

// A call is described in a frame of numbers that both sides share, because reading JS arrays through Node-API would
// cost more than a small op. The layout is: kernel, input count, output count, parameter count, the parameters, and
// then each operand's dtype, rank and sizes.
const { frame, run } = addon

let cancelFlag: Int32Array = new Int32Array(1)

/** Long kernels stop while `flag[0]`, which is shared, is above 0. `hooks.poll` must then bring it back to 0. */
export function cancelKernelsOn(flag: Int32Array): void {
  addon.setCancelFlag(flag)
  cancelFlag = flag
}

const NO_PARAMETERS: readonly number[] = []

function describe({ dtype, dims }: Operand, start: number): number {
  frame[start] = dtype === 'float32' ? 0 : DTYPES.indexOf(dtype)
  frame[start + 1] = dims.length
  for (let axis = 0; axis < dims.length; axis++) frame[start + 2 + axis] = dims[axis]
  return start + 2 + dims.length
}

/** Writes a launch to the frame, for the next native call to read. It does not touch the operands' storage. */
export function describeLaunch(
  kernel: number,
  inputs: readonly Operand[],
  outputs: readonly Operand[],
  parameters: readonly number[],
): void {
  frame[0] = kernel
  frame[1] = inputs.length
  frame[2] = outputs.length
  frame[3] = parameters.length
  let end = 4
  for (let index = 0; index < parameters.length; index++) frame[end++] = parameters[index]
  for (let index = 0; index < inputs.length; index++) end = describe(inputs[index], end)
  for (let index = 0; index < outputs.length; index++) end = describe(outputs[index], end)
}

/** What the addon returns when a call fails. */
export interface NativeFailure {
  readonly code: number
  readonly message: string
}

export function errorOf({ code, message }: NativeFailure): TapescopeError {
  return new TapescopeError(STATUS_CODES[code] as ErrorCode, message)
}

/** Throws the error, unless it came of an interrupt that is meant for other code. The work is then to start again. */
export function awaitResumption(error: TapescopeError): void {
  if (error.code !== 'CANCELLED' || hooks.poll === undefined) throw error
  do hooks.poll()
  while (Atomics.load(cancelFlag, 0) > 0)
}

/** Runs a native kernel to completion, even while launches are diverted. */
export function launchNow(
  kernel: number,
  inputs: readonly Operand[],
  outputs: readonly Operand[],
  parameters: readonly number[] = NO_PARAMETERS,
): void {
  // Storage comes first: reading a handle may run other launches, which would overwrite the frame.
  let failure
  if (outputs.length === 1 && (inputs.length === 1 || inputs.length === 2)) {
    const first = inputs[0].storage
    const second = inputs.length === 2 ? inputs[1].storage : undefined
    const result = outputs[0].storage
    describeLaunch(kernel, inputs, outputs, parameters)
    failure = second === undefined ? run(first, result) : run(first, second, result)
  } else {
    const arrays = [...inputs, ...outputs].map((operand) => operand.storage)
    describeLaunch(kernel, inputs, outputs, parameters)
    failure = run(...arrays)
  }
  if (failure === undefined) return
  awaitResumption(errorOf(failure as NativeFailure))
  launchNow(kernel, inputs, outputs, parameters)
}

function plain(operand: Operand): Operand {
  return shaped(operand, operand.dims)
}

/** Runs a native kernel, unless launches are diverted. `native/kernels/kernels.h` lists its operands and parameters. */
export function launch(
  kernel: number,
  inputs: readonly Operand[],
  outputs: readonly Operand[],
  parameters: readonly number[] = NO_PARAMETERS,
): void {
  const { sink } = diversion
  if (sink === undefined) launchNow(kernel, inputs, outputs, parameters)
  else sink.add({ kernel, inputs: inputs.map(plain), outputs: outputs.map(plain), parameters })
}

/** The same elements under another shape. */
export function shaped({ dtype, storage }: Operand, dims: Shape): Operand {
  return { dtype, dims, storage }
}

/** Converts at once, for JS to read the result. */
export function castInto(source: Operand, target: Operand): void {
  launchNow(Kernel.Cast, [source], [target], [0])
}
