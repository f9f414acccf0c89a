// TensorFlow.js's manual memory management and start-up. Its programs call these, and here they have nothing to do.
import { setImmediate } from 'node:timers/promises'
import { runSynchronously } from '../../runtime/scope.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { type Operand, toTensor } from '../operands.ts'

/** Calls the function and returns its result. Tensors are garbage collected, so nothing is freed or invalidated. */
export function tidy<T>(nameOrFn: string | (() => T), fn?: () => T): T {
  return runSynchronously('tf.tidy', typeof nameOrFn === 'string' ? fn! : nameOrFn)
}

/** Returns the tensor. It lives as long as your code can reach it. */
export function keep<T extends Tensor>(result: T): T {
  return result
}

/** Does nothing: tensors are garbage collected. */
export function dispose(_container?: unknown): void {}

/** Does nothing: variables are garbage collected. */
export function disposeVariables(): void {}

/** Resolves at once: the engine is ready when the library has loaded. */
export async function ready(): Promise<void> {}

/** Lets timers and input and output run, as between the steps of a long loop. */
export async function nextFrame(): Promise<void> {
  await setImmediate()
}

/** Logs a tensor's dtype, shape and values. `verbose` adds the device. */
export function print(x: Operand, verbose: boolean = false): void {
  toTensor('print', x).print(verbose)
}
