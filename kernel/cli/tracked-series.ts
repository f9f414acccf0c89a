import type { KernelEvent } from '../../shared/protocol/kernel.ts'
import { MAX_HISTORY_ROWS } from '../../shared/recording/messages.ts'
import type { FlightRecorder } from '../debugger/index.ts'
import { PlotState } from '../session/display/plot.ts'

/** A terminal has no Gradient flow tab, so what was given to `track` is shown there as plots. */
export class TrackedSeries {
  private readonly runs: Set<number> = new Set()

  listen(event: KernelEvent): void {
    if (event.type !== 'tape' || event.event.type !== 'run') return
    if (event.event.run.historyRevision) this.runs.add(event.event.run.id)
  }

  /** An output for each run that tracked anything. */
  outputs(recorder: FlightRecorder): KernelEvent[] {
    recorder.flush()
    return [...this.runs].flatMap((run): KernelEvent[] => {
      const response = recorder.answer({ type: 'training', run, maxRows: MAX_HISTORY_ROWS })
      if (response.type !== 'training' || response.history.tracked.length === 0) return []
      const series = Object.fromEntries(response.history.tracked.map(({ name, value }) => [name, value]))
      const data = new PlotState(series, {}).render()
      return [{ type: 'output', run: 0, output: { output_type: 'display_data', metadata: {}, data } }]
    })
  }
}
