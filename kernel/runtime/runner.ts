import { onScopesAbandoned } from './abandon.ts'
import type { Device } from './device.ts'
import type { Contents } from './handle.ts'
import type { Attrs, Op } from './op.ts'
import type { Tensor } from './tensor.ts'
import type { Variable } from './variable.ts'

/** Takes over from the devices, to run ops later or not at all. */
export interface Runner {
  /** Stands in for `device.execute`. The inputs have been placed. */
  run(device: Device, op: Op, inputs: readonly Tensor[], attrs: Attrs): Tensor[]
  /** What the variable holds once it has been assigned `value`, which is on its device. */
  assign(variable: Variable, value: Tensor): Contents
}

/** Without a runner, each op runs to its end before its call returns. */
export const runners: { current: Runner | undefined } = { current: undefined }
onScopesAbandoned(() => (runners.current = undefined))

export function withRunner<T>(runner: Runner | undefined, body: () => T): T {
  const previous = runners.current
  runners.current = runner
  try {
    return body()
  } finally {
    runners.current = previous
  }
}
