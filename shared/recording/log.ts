import type { RunInfo, TapeEvent } from './messages.ts'

/** The most runs that the recorder, and so any log of its events, remembers. */
export const MAX_RUNS = 200

/** The state that a stream of tape events leads to. A late client gets it as a short stream of its own. */
export class TapeLog {
  private readonly byId: Map<number, RunInfo> = new Map()

  apply(event: TapeEvent): void {
    switch (event.type) {
      case 'reset':
        this.byId.clear()
        break
      case 'forget':
        this.byId.delete(event.run)
        break
      case 'run':
        this.byId.delete(event.run.id)
        this.byId.set(event.run.id, event.run)
        if (this.byId.size > MAX_RUNS) this.byId.delete(this.byId.keys().next().value!)
    }
  }

  /** The most recently changed comes last. */
  runs(): RunInfo[] {
    return [...this.byId.values()]
  }

  /** Events that bring a client to this state, whatever it knew before. */
  snapshot(): TapeEvent[] {
    return [{ type: 'reset' }, ...this.runs().map((run): TapeEvent => ({ type: 'run', run }))]
  }
}
