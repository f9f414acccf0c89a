import type { ReactNode } from 'react'
import { followLine } from '../../shared/breakpoints/settings.ts'
import { NONE } from '../../shared/recording/format.ts'
import type { History } from '../../shared/recording/history.ts'
import { useNotebook } from '../notebook/store.ts'
import { clearLine, setLine, useDebug } from './store.ts'

/** Sets a breakpoint on the op that made a value: on its line, and for its type alone. */
export function BreakHere({ history, value }: { history: History; value: number }): ReactNode {
  const site = history.siteOf(value)
  const lines = useDebug(({ breakpoints }) => breakpoints.lines)
  const cell = useNotebook(({ notebook }) => notebook?.cells.find(({ id }) => id === site?.source))
  const { values, ops, steps } = history.recording
  const maker = values.producer[value]
  if (site === undefined || maker === NONE || site.source.startsWith('console:')) return null
  const line = cell?.run === undefined ? site.line : followLine(cell.run.source, cell.source, site.line)
  if (line === undefined) return null

  // An op of a gradient rule stands for the op that it differentiates.
  const op = history.typeOfOp(ops.step[maker] === NONE ? maker : steps.op[ops.step[maker]]).name
  const breakpoint = { source: site.source, line, op }
  const isSet = lines.some((other) => other.source === site.source && other.line === line && other.op === op)
  return (
    <button
      className="tape-link"
      title={isSet ? undefined : `Pause when line ${line} runs ${op}`}
      onClick={() => (isSet ? clearLine(breakpoint) : setLine(breakpoint))}
    >
      {isSet ? 'Remove the breakpoint' : 'Break here'}
    </button>
  )
}
