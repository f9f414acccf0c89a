import { isRich, plainTextOf, type RichOutput } from '../../shared/notebook/outputs.ts'
import { PROGRESS_MIME, progressDisplaySchema } from '../../shared/notebook/progress-display.ts'
import type { KernelEvent } from '../../shared/protocol/kernel.ts'
import { StatusLine } from './status-line.ts'

/** Prints a session's outputs as text. A live display is printed once its loop, cell or program has ended. */
export class TerminalOutput {
  private readonly live: Map<string, RichOutput> = new Map()
  private readonly status: StatusLine = new StatusLine()

  constructor() {
    // The reader has seen enough, as in `tapescope run FILE | head`.
    process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1))
  }

  print(event: KernelEvent): void {
    if (event.type === 'finished') this.printLiveDisplays()
    if (event.type === 'display-updated') {
      this.update(event.displayId, { output_type: 'display_data', data: event.data, metadata: {} })
    }
    if (event.type !== 'output') return
    const { output } = event
    if (isRich(output) && output.transient?.displayId) return this.update(output.transient.displayId, output)
    const isError = output.output_type === 'error' || (output.output_type === 'stream' && output.name === 'stderr')
    process[isError ? 'stderr' : 'stdout'].write(plainTextOf(output))
  }

  printLiveDisplays(): void {
    this.status.show('')
    for (const output of this.live.values()) process.stdout.write(plainTextOf(output))
    this.live.clear()
  }

  /** `process.exit` would cut off what a slow pipe has not taken yet. */
  afterDrain(then: () => void): void {
    process.stdout.write('', () => process.stderr.write('', then))
  }

  private update(displayId: string, output: RichOutput): void {
    this.live.set(displayId, output)
    const bars = progressDisplaySchema.safeParse(output.data[PROGRESS_MIME]).data?.bars
    if (bars === undefined) return
    if (bars[0].state === 'running') return this.status.show(plainTextOf(output).trimEnd().replaceAll('\n', ' │ '))
    this.live.delete(displayId)
    this.status.show('')
    process.stdout.write(plainTextOf(output))
  }
}
