import { NONE } from '../format.ts'
import type { History } from '../history.ts'
import { executionNotes } from './execution.ts'
import { forwardNotes } from './forward.ts'
import { kinkNotes } from './kinks.ts'
import { placementNotes } from './placement.ts'
import { reverseNotes } from './reverse.ts'
import { scopeNotes } from './scope.ts'
import { type Evidence, type Note, Setting } from './setting.ts'

const settings = new WeakMap<History, Setting>()

/** The rules that are likely to surprise someone who looks at this node. They explain, and need not mean a fault. */
export function notesAt(history: History, value: number, evidence: Evidence): Note[] {
  if (history.graph.nodeOf[value] === NONE) return []
  const setting = settings.get(history) ?? new Setting(history)
  settings.set(history, setting)
  // The tape with which an accumulator transposes a rule is not the user's.
  const isOwnTape = history.recording.tapes[setting.tape]?.name?.startsWith('tangent of ')
  const kinds = [
    ...(isOwnTape ? [] : [scopeNotes, reverseNotes]),
    forwardNotes,
    kinkNotes,
    placementNotes,
    executionNotes,
  ]
  return kinds.flatMap((notes) => [...notes(setting, value, evidence)])
}

/** The two inputs whose ties `Evidence` is to count, if the op is one for which they matter. */
export function rivalsAt(history: History, value: number): Int32Array | undefined {
  return /^(Maximum|Minimum)$/.test(history.makerOf(value))
    ? history.inputsOf(history.recording.values.producer[value])
    : undefined
}
