import { unobserved } from '../runtime/dispatch.ts'
import { hooks, type Recorder } from '../runtime/hooks.ts'
import { sites } from './sites.ts'

/**
 * Runs ops for a viewer, perhaps in the middle of a cell. The cell's tapes, its recording and its interrupts hear
 * nothing of them. Only `recorder` does, if one is given.
 */
export function aside<T>(body: () => T, recorder?: Recorder): T {
  const { poll } = hooks
  const site = sites.current
  hooks.poll = undefined
  try {
    return unobserved(() => {
      hooks.recorder = recorder
      return body()
    })
  } finally {
    hooks.poll = poll
    sites.current = site
  }
}
