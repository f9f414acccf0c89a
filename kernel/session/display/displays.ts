import type { MimeBundle, RichOutput } from '../../../shared/notebook/outputs.ts'
import { type PlotData, type PlotOptions, PlotState } from './plot.ts'
import { describe, type Description } from './values.ts'

/** Changes a plot that is already shown. */
export interface PlotHandle {
  /** Adds values to the ends of series, and starts any series that is new. `x` gives their positions. */
  append(data: PlotData, options?: Pick<PlotOptions, 'x'>): void
  /** Replaces everything that the plot shows. */
  update(data: PlotData, options?: PlotOptions): void
}

/** Adds an output to the calling cell, and returns a function that replaces its data. */
type Show = (output: RichOutput) => (data: MimeBundle) => void

/** The globals that put something other than text under a cell. */
export class Displays {
  readonly globals: { display(...values: unknown[]): void; plot(data: PlotData, options?: PlotOptions): PlotHandle }
  private readonly show: Show
  private readonly handles: WeakSet<object> = new WeakSet()
  /** A loop may append a million times a second, so a change only marks its display to be sent at the next flush. */
  private readonly changed: Set<() => void> = new Set()
  private nextId: number = 1

  constructor(show: Show) {
    this.show = show
    this.globals = {
      display: (...values) => {
        for (const value of values) show({ output_type: 'display_data', metadata: {}, ...describe(value, 'display') })
      },
      plot: (data, options) => this.plot(data, options),
    }
  }

  /** What to show for a cell's last expression. A plot has shown itself already. */
  describeResult(value: unknown, of: 'cell' | 'console'): Description | undefined {
    return value === undefined || this.handles.has(value as object) ? undefined : describe(value, of)
  }

  flush(): void {
    const due = [...this.changed]
    this.changed.clear()
    for (const send of due) send()
  }

  private plot(data: PlotData, options: PlotOptions = {}): PlotHandle {
    let state = new PlotState(data, options)
    const transient = { displayId: `plot-${this.nextId++}` }
    const replace = this.show({ output_type: 'display_data', metadata: {}, data: state.render(), transient })
    const send = (): void => replace(state.render())
    const handle: PlotHandle = {
      append: (more, { x } = {}) => {
        state.append(more, x)
        this.changed.add(send)
      },
      update: (replacement, changes = {}) => {
        state = new PlotState(replacement, (options = { ...options, ...changes }))
        this.changed.add(send)
      },
    }
    this.handles.add(handle)
    return handle
  }
}
