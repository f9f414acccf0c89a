import { unobserved } from '../runtime/dispatch.ts'
import { hooks, type Recorder } from '../runtime/hooks.ts'
import { randomState, restoreRandomState } from '../runtime/random.ts'
import { sites } from './sites.ts'

/**
 * Runs ops for a viewer, perhaps in the middle of a cell. The cell's tapes, recording, interrupts and random numbers are
 * left as they were. Only `recorder` hears of the ops, if one is given.
 */
export function aside<T>(body: () => T, recorder?: Recorder): T {
  const { poll } = hooks
  const site = sites.current
  const random = randomState()
  hooks.poll = undefined
  try {
    return unobserved(() => {
      hooks.recorder = recorder
      return body()
    })
  } finally {
    hooks.poll = poll
    sites.current = site
    restoreRandomState(random)
  }
}
