import type { Recorder } from '../../runtime/hooks.ts'
import type { OpCall } from '../../runtime/op.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import type { Step } from './conditions.ts'

/** Hears of each place where code can pause, once the recorder has it. Its methods may block, and may throw. */
export interface Watcher {
  passStarted(targets: readonly Tensor[]): void
  /** Not for the ops of a gradient rule: those are one step. */
  afterOp(call: OpCall): void
  afterStep(call: OpCall, step: Step): void
}

/** A recorder that also tells a watcher. It stands in only while there is one, so that other runs pay nothing. */
export function watched(recorder: Recorder, watcher: Watcher): Recorder {
  /** The open backward passes, with the gradients that their current steps took in. */
  const passes: (readonly Tensor[])[] = []
  const overrides: Partial<Recorder> = {
    op(call) {
      recorder.op(call)
      if (passes.length === 0) watcher.afterOp(call)
    },
    backwardStarted(request) {
      recorder.backwardStarted(request)
      if (passes.push([]) === 1) watcher.passStarted(request.targets)
    },
    stepStarted(call, cotangents) {
      recorder.stepStarted(call, cotangents)
      // The pass may have begun before the first breakpoint was set.
      passes[Math.max(0, passes.length - 1)] = cotangents
    },
    stepEnded(call, contributions) {
      recorder.stepEnded(call, contributions)
      watcher.afterStep(call, { cotangents: passes.at(-1) ?? [], contributions })
    },
    backwardEnded(request, gradients) {
      passes.pop()
      recorder.backwardEnded(request, gradients)
    },
  }
  // Every other method is the recorder's own, bound at its first use.
  const methods = new Map<PropertyKey, unknown>(Object.entries(overrides))
  return new Proxy(recorder, {
    get(_, name) {
      if (methods.has(name)) return methods.get(name)
      const member: unknown = Reflect.get(recorder, name)
      return typeof member === 'function' ? methods.set(name, member.bind(recorder)).get(name) : member
    },
  })
}
