import type { Storage } from '../storage.ts'
import { addon } from './addon.ts'
import { awaitResumption, errorOf, type NativeFailure } from './launch.ts'

/**
 * Runs the launches that `code` lists in one native call, and tells whether every kernel took its inputs. The layout
 * of the code is in `native/core/program.h`. An interrupt stops it between launches, or within a long one.
 */
export function runProgram(code: Float64Array, buffers: readonly Storage[]): boolean {
  for (;;) {
    const failure = addon.runProgram(code, buffers) as NativeFailure | undefined
    if (failure === undefined) return true
    const error = errorOf(failure)
    if (error.code !== 'CANCELLED') return false
    awaitResumption(error)
  }
}
