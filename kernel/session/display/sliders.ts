import { AsyncLocalStorage } from 'node:async_hooks'
import { appendOutput, type MimeBundle, type Output, type RichOutput } from '../../../shared/notebook/outputs.ts'
import type { SliderMove } from '../../../shared/notebook/slider-display.ts'
import { badState } from '../../runtime/errors.ts'
import type { OpenDisplay } from './live-display.ts'
import { renderSlider, type SliderOptions, type SliderSettings, sliderSettings } from './slider-display.ts'
import type { Description } from './values.ts'

/** A quicker call's outputs replace the last one's all at once, so that nothing flickers during a drag. */
const PATIENCE_MS = 400

export interface SliderHost {
  /** Whether anything could move a slider. If not, it is a line of text before its callback's outputs. */
  readonly isInteractive: boolean
  /** The run that the calling code belongs to, and the cell that this ran. */
  currentRun(): { readonly id: number; readonly source?: string }
  /** Ends the recording that is being written. */
  cutRecording(): void
}

interface Screen {
  readonly open: OpenDisplay
  show(output: Output): void
  describe(value: unknown): Description | undefined
}

interface Slider {
  readonly source: string | undefined
  readonly settings: SliderSettings
  readonly callback: (value: number) => unknown
  /** Shows a call's outputs in place of the earlier ones. */
  readonly present: (call: SliderCall) => void
}

/** One call of a slider's callback, and what it has shown. */
export class SliderCall {
  readonly run: number
  readonly value: number
  outputs: readonly Output[] = []
  private readonly slider: Slider
  private quietUntil: number = performance.now() + PATIENCE_MS

  constructor(slider: Slider, run: number, value: number) {
    this.slider = slider
    this.run = run
    this.value = value
  }

  /** Returns a function that replaces the output's data. */
  add(output: Output): (data: MimeBundle) => void {
    // These outputs are saved as part of the slider's data, so they keep nothing that is the kernel's alone.
    const { transient: _, ...kept } = output as RichOutput
    this.outputs = appendOutput(this.outputs, kept)
    this.changed()
    return (data) => {
      kept.data = data
      this.changed()
    }
  }

  end(): void {
    this.quietUntil = 0
    this.changed()
  }

  private changed(): void {
    if (performance.now() >= this.quietUntil) this.slider.present(this)
  }
}

/** The sliders that can still be moved. */
export class Sliders {
  private readonly host: SliderHost
  private readonly screen: Screen
  private readonly byId: Map<string, Slider> = new Map()
  private readonly calls: AsyncLocalStorage<SliderCall> = new AsyncLocalStorage()

  constructor(host: SliderHost, screen: Screen) {
    this.host = host
    this.screen = screen
  }

  /** The call that the running code belongs to. A cell that was started from the middle of one is no part of it. */
  get currentCall(): SliderCall | undefined {
    const call = this.calls.getStore()
    return call !== undefined && call.run === this.host.currentRun().id ? call : undefined
  }

  create(options: SliderOptions, callback: (value: number) => unknown): void {
    const settings = sliderSettings(options, callback)
    const { host, screen } = this
    if (this.currentCall !== undefined) {
      throw badState(
        "slider: one cannot be made in another's callback. Make them side by side, and keep their values in variables.",
      )
    }
    if (!host.isInteractive) {
      screen.show({ output_type: 'display_data', metadata: {}, data: renderSlider({ ...settings, outputs: [] }) })
      return void this.invoke(callback, settings.value)
    }
    let shown: Pick<SliderCall, 'run' | 'value' | 'outputs'> = { run: 0, value: settings.value, outputs: [] }
    const display = screen.open(() => renderSlider({ ...settings, value: shown.value, outputs: [...shown.outputs] }))
    const present = (call: SliderCall): void => {
      // A timer that an earlier call started may still be printing.
      if (call.run < shown.run) return
      shown = call
      display.invalidate()
    }
    const { id: run, source } = host.currentRun()
    const slider: Slider = { source, settings, callback, present }
    this.byId.set(display.id, slider)
    const first = new SliderCall(slider, run, settings.value)
    // The first call is recorded apart from the cell around it, so that it has the graph that a move will give.
    host.cutRecording()
    try {
      void this.calls.run(first, () => this.invoke(callback, first.value))
    } finally {
      first.end()
      host.cutRecording()
    }
  }

  /** Prepares the call for a move. There is none if the slider's cell has run again since. */
  move(
    { displayId, value }: SliderMove,
    run: number,
  ): { call: SliderCall; perform(): Promise<void> | void } | undefined {
    const slider = this.byId.get(displayId)
    if (slider === undefined) return undefined
    const call = new SliderCall(slider, run, Math.min(Math.max(value, slider.settings.min), slider.settings.max))
    return { call, perform: () => this.calls.run(call, () => this.invoke(slider.callback, call.value)) }
  }

  /** Lets go of the sliders of a cell that is about to run again. */
  release(source: string): void {
    for (const [id, slider] of this.byId) if (slider.source === source) this.byId.delete(id)
  }

  private invoke(callback: (value: number) => unknown, value: number): Promise<void> | void {
    const showResult = (result: unknown): void => {
      const shown = this.screen.describe(result)
      if (shown) this.screen.show({ output_type: 'display_data', metadata: {}, ...shown })
    }
    const result = callback(value)
    return result instanceof Promise ? result.then(showResult) : showResult(result)
  }
}
