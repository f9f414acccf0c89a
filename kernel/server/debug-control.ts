import type { DebugCommand, DebugEvent, DebugState } from '../../shared/breakpoints/messages.ts'
import { type Breakpoints, followLines, NO_BREAKPOINTS } from '../../shared/breakpoints/settings.ts'
import type { Notebook } from '../../shared/notebook/document.ts'
import type { ServerMessage } from '../../shared/protocol/client.ts'

/** A notebook's breakpoints and its pause. They live in the server, so they outlast kernels and pages. */
export class DebugControl {
  state: DebugState = { breakpoints: NO_BREAKPOINTS, pause: undefined, opNames: [] }
  private readonly broadcast: (message: ServerMessage) => void
  private readonly send: (command: DebugCommand) => void
  /** The text that each cell had when this kernel last ran it. The kernel's line numbers are of that text. */
  private readonly sourcesAsRun: Map<string, string> = new Map()
  private notebook: Notebook

  constructor(notebook: Notebook, broadcast: (message: ServerMessage) => void, send: (command: DebugCommand) => void) {
    this.notebook = notebook
    this.broadcast = broadcast
    this.send = send
  }

  set(changes: Partial<Breakpoints>): void {
    const given = Object.entries(changes).filter(([, value]) => value !== undefined)
    this.update({ breakpoints: { ...this.state.breakpoints, ...Object.fromEntries(given) } })
    this.tellKernel()
  }

  /** Keeps each line's breakpoint with its line through an edit, and drops those of a deleted cell. */
  notebookChanged(notebook: Notebook): void {
    const before = this.notebook
    this.notebook = notebook
    let { lines } = this.state.breakpoints
    for (const source of new Set(lines.map((breakpoint) => breakpoint.source))) {
      const [old, now] = [before, notebook].map(({ cells }) => cells.find(({ id }) => id === source))
      if (old === undefined) continue
      if (now?.type !== 'code') lines = lines.filter((breakpoint) => breakpoint.source !== source)
      else if (old.source !== now.source) lines = followLines(lines, source, old.source, now.source)
    }
    if (lines !== this.state.breakpoints.lines) this.set({ lines })
  }

  cellStarted(cell: string, source: string): void {
    this.sourcesAsRun.set(cell, source)
    if (this.state.breakpoints.lines.length > 0) this.tellKernel()
  }

  kernelStarted(): void {
    this.sourcesAsRun.clear()
    this.tellKernel()
  }

  receive(event: DebugEvent): void {
    if (event.type === 'paused') this.update({ pause: event.pause })
    if (event.type === 'resumed') this.endPause()
    if (event.type === 'op-names') this.update({ opNames: event.opNames })
    if (event.type === 'tensors') this.broadcast({ type: 'tensors', tensors: event.tensors })
  }

  endPause(): void {
    if (this.state.pause !== undefined) this.update({ pause: undefined })
  }

  private tellKernel(): void {
    let { lines } = this.state.breakpoints
    for (const { id, source } of this.notebook.cells) {
      lines = followLines(lines, id, source, this.sourcesAsRun.get(id) ?? source)
    }
    this.send({ type: 'set', breakpoints: { ...this.state.breakpoints, lines } })
  }

  private update(changes: Partial<DebugState>): void {
    this.state = { ...this.state, ...changes }
    this.broadcast({ type: 'debug', state: this.state })
  }
}
