import { onScopesAbandoned } from './abandon.ts'
import type { Device } from './device.ts'
import { type Contents, isHandle } from './handle.ts'
import type { Attrs, Op } from './op.ts'
import type { Tensor } from './tensor.ts'

/** Takes over from the devices, to run ops later or not at all. */
export interface Runner {
  /** Stands in for `device.execute`. The inputs have been placed. */
  run(device: Device, op: Op, inputs: readonly Tensor[], attrs: Attrs): Tensor[]
  /** What a variable, or an optimizer's slot, holds once `value` has replaced `previous` on its device. */
  assign(previous: Tensor, value: Tensor): Contents
  /** A traced function is about to start. It throws if none may. */
  startFunction(): void
}

/** Without a runner, each op runs to its end before its call returns. */
export const runners: { current: Runner | undefined } = { current: undefined }
onScopesAbandoned(() => (runners.current = undefined))

/** Where async executors attach, for code that must not overtake them. */
export const queuedWork: {
  /** Blocks until the queued ops have run, or only the queues that have ops written in JS. Errors stay where they are. */
  finish?: (onlyCallbacks: boolean) => void
  /** Drops every queued op, and poisons its outputs with CANCELLED. */
  abandon?: () => void
} = {}

/** What holds a tensor's elements, once they are computed. It throws if they never will be. */
export function settledContents({ contents }: Tensor): Contents {
  if (isHandle(contents)) contents.settle?.()
  return contents
}

export function withRunner<T>(runner: Runner | undefined, body: () => T): T {
  const previous = runners.current
  runners.current = runner
  try {
    return body()
  } finally {
    runners.current = previous
  }
}
