import { create } from 'zustand'
import type { DebugState, Pause } from '../../shared/breakpoints/messages.ts'
import {
  type Breakpoints,
  type LineBreakpoint,
  MAX_BREAKPOINTS,
  NO_BREAKPOINTS,
} from '../../shared/breakpoints/settings.ts'
import { onMessage, send } from '../connection/socket.ts'

/** A step is over sooner than this, so the page does not jump between one pause and the next. */
const LINGER_MS = 400

interface DebugStore extends DebugState {
  /** The pause, or for a moment the one that has just ended. */
  readonly shownPause: Pause | undefined
}

export const useDebug = create<DebugStore>(() => ({
  breakpoints: NO_BREAKPOINTS,
  pause: undefined,
  opNames: [],
  shownPause: undefined,
}))

let lingering: number | undefined

function adopt({ breakpoints, pause, opNames }: DebugState, isSnapshot: boolean): void {
  useDebug.setState({ breakpoints, opNames })
  if (!isSnapshot && pause?.id === useDebug.getState().pause?.id) return
  clearTimeout(lingering)
  useDebug.setState(pause === undefined ? { pause } : { pause, shownPause: pause })
  if (pause === undefined) lingering = window.setTimeout(() => useDebug.setState({ shownPause: undefined }), LINGER_MS)
}

onMessage((message) => {
  if (message.type === 'snapshot') adopt(message.debug, true)
  if (message.type === 'debug') adopt(message.state, false)
})

export function setBreakpoints(changes: Partial<Breakpoints>): void {
  if (!send({ type: 'debug', request: { type: 'set', breakpoints: changes } })) return
  useDebug.setState(({ breakpoints }) => ({ breakpoints: { ...breakpoints, ...changes } }))
}

function linesBut({ source, line }: LineBreakpoint): LineBreakpoint[] {
  return useDebug.getState().breakpoints.lines.filter((other) => other.source !== source || other.line !== line)
}

/** It takes the place of any other on its line. */
export function setLine(breakpoint: LineBreakpoint): void {
  setBreakpoints({ lines: [...linesBut(breakpoint), breakpoint].slice(-MAX_BREAKPOINTS) })
}

export function clearLine(breakpoint: LineBreakpoint): void {
  setBreakpoints({ lines: linesBut(breakpoint) })
}

export function toggleLine(breakpoint: LineBreakpoint): void {
  if (linesBut(breakpoint).length < useDebug.getState().breakpoints.lines.length) clearLine(breakpoint)
  else setLine(breakpoint)
}

export function resume(action: 'step' | 'continue' | 'abort'): void {
  const { pause } = useDebug.getState()
  if (pause !== undefined) send({ type: 'debug', request: { type: 'resume', pause: pause.id, action } })
}
