import { createRequire } from 'node:module'
import { availableParallelism } from 'node:os'
import { invalid, TapescopeError } from '../errors.ts'
import type { Storage } from '../storage.ts'
import { findOrBuildAddon } from './build.ts'

/** What `native/queue_binding.cc` exports. Those with no result of their own return a failure, if there is one. */
interface Queues {
  open(): number
  close(queue: number): unknown
  /** Adds the call that the frame describes to the next task. */
  stage(...operands: Storage[]): unknown
  submit(queue: number, isCallback: boolean): unknown
  wait(queue: number, count: number, timeoutMs: number): unknown
  tellAfter(queue: number, count: number): unknown
  collect(queue: number): unknown
  resume(queue: number): unknown
  discard(queue: number): unknown
  /** The clock of the tasks' times, in milliseconds. */
  now(): number
  listen(listener: () => void): void
  keepAlive(isAwaited: boolean): void
}

/** What `native/binding.cc` exports. */
interface Addon {
  /** Describes the next call of `run`. */
  readonly frame: Float64Array
  /** Runs the kernel that the frame describes. It returns a status code and message on failure. */
  readonly run: (...operands: Storage[]) => unknown
  /** Runs many kernels, as `native/core/program.h` describes. It fails as `run` does. */
  readonly runProgram: (code: Float64Array, buffers: readonly Storage[]) => unknown
  /** The instruction sets that this build has and this processor can run, the fastest last. */
  readonly instructionSets: readonly string[]
  /** Chooses an instruction set by its index in `instructionSets`, and the number of threads. */
  readonly configure: (instructionSet: number, threads: number) => void
  /** While another thread keeps this one shared element above 0, long kernels give up with CANCELLED. */
  readonly setCancelFlag: (flag: Int32Array) => void
  readonly queues: Queues
  /** The names in each C++ enum, in order. */
  readonly enums: Readonly<Record<string, readonly string[]>>
}

function load(): Addon {
  const path = process.env.TAPESCOPE_ADDON || findOrBuildAddon()
  try {
    return createRequire(import.meta.url)(path) as Addon
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message.split('\n')[0] : String(cause)
    const message = `Tapescope's native engine did not load: ${reason}. Delete ${path} to have it built again.`
    throw new TapescopeError('FAILED_PRECONDITION', message, { cause })
  }
}

export const addon: Addon = load()

const MAX_THREADS = 64

/** How the engine is set up. */
export const engine: { instructionSet: string; threads: number } = { instructionSet: '', threads: 0 }

export function configureEngine(instructionSet: string, threads: number): void {
  const index = addon.instructionSets.findIndex((name) => name.toLowerCase() === instructionSet.toLowerCase())
  if (index < 0) {
    throw invalid(`TAPESCOPE_ISA is "${instructionSet}", but this machine runs ${addon.instructionSets.join(', ')}.`)
  }
  addon.configure(index, threads)
  Object.assign(engine, { instructionSet: addon.instructionSets[index], threads })
}

function threadCount(): number {
  const cap = process.env.TAPESCOPE_THREADS || String(MAX_THREADS)
  if (!/^[1-9]\d*$/.test(cap)) throw invalid(`TAPESCOPE_THREADS must be a positive integer, but is "${cap}".`)
  return Math.min(Number(cap), availableParallelism(), MAX_THREADS)
}

configureEngine(process.env.TAPESCOPE_ISA || addon.instructionSets.at(-1)!, threadCount())
