import { type DType, DTYPES } from '../../../shared/dtype.ts'
import type { Shape } from '../../../shared/shape.ts'
import { type ErrorCode, STATUS_CODES, TapescopeError } from '../errors.ts'
import { hooks } from '../hooks.ts'
import type { Storage } from '../storage.ts'
import { addon } from './addon.ts'
import { Kernel } from './enums.ts'

/** What a kernel needs of a tensor. A plain object can present the same storage under another shape. */
export interface Operand {
  readonly dtype: DType
  readonly dims: Shape
  readonly storage: Storage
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

function runOn(inputs: readonly Operand[], outputs: readonly Operand[]): unknown {
  if (outputs.length === 1) {
    if (inputs.length === 2) return run(inputs[0].storage, inputs[1].storage, outputs[0].storage)
    if (inputs.length === 1) return run(inputs[0].storage, outputs[0].storage)
  }
  return run(...[...inputs, ...outputs].map((operand) => operand.storage))
}

/** Runs a native kernel to completion. Each kernel's operands and parameters are listed in `native/kernels/kernels.h`. */
export function launch(
  kernel: number,
  inputs: readonly Operand[],
  outputs: readonly Operand[],
  parameters: readonly number[] = NO_PARAMETERS,
): void {
  frame[0] = kernel
  frame[1] = inputs.length
  frame[2] = outputs.length
  frame[3] = parameters.length
  let end = 4
  for (let index = 0; index < parameters.length; index++) frame[end++] = parameters[index]
  for (let index = 0; index < inputs.length; index++) end = describe(inputs[index], end)
  for (let index = 0; index < outputs.length; index++) end = describe(outputs[index], end)
  const failure = runOn(inputs, outputs) as { code: number; message: string } | undefined
  if (failure === undefined) return
  const code = STATUS_CODES[failure.code] as ErrorCode
  if (code !== 'CANCELLED' || hooks.poll === undefined) throw new TapescopeError(code, failure.message)
  // This throws if the interrupt is meant for the running code, and otherwise the kernel starts again.
  do hooks.poll()
  while (Atomics.load(cancelFlag, 0) > 0)
  launch(kernel, inputs, outputs, parameters)
}

/** The same elements under another shape. */
export function shaped({ dtype, storage }: Operand, dims: Shape): Operand {
  return { dtype, dims, storage }
}

export function castInto(source: Operand, target: Operand): void {
  launch(Kernel.Cast, [source], [target], [0])
}
