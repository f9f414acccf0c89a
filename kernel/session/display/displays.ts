import type { MimeBundle, Output, RichOutput } from '../../../shared/notebook/outputs.ts'
import type { Tensor } from '../../runtime/tensor.ts'
import { type ImageOptions, prepareImage } from './image.ts'
import type { LiveDisplay } from './live-display.ts'
import { type PlotData, type PlotOptions, PlotState } from './plot.ts'
import { type Progress, progressWith } from './progress.ts'
import type { SliderOptions } from './slider-display.ts'
import { type SliderHost, Sliders } from './sliders.ts'
import { describe, type Description } from './values.ts'

/** Changes a plot that is already shown. */
export interface PlotHandle {
  /** Adds values to the ends of series, and starts any series that is new. `x` gives their positions. */
  append(data: PlotData, options?: Pick<PlotOptions, 'x'>): void
  /** Replaces everything that the plot shows. */
  update(data: PlotData, options?: PlotOptions): void
}

/** Changes an image that is already shown. */
export interface ImageHandle {
  update(tensor: Tensor, options?: ImageOptions): void
}

/** The globals that put something other than text under a cell. */
export interface DisplayGlobals {
  /** Shows values from the middle of a cell. */
  readonly display: (...values: unknown[]) => void
  /** Draws named series, as lines unless `kind` says otherwise. */
  readonly plot: (data: PlotData, options?: PlotOptions) => PlotHandle
  /** Shows `[height, width]` or `[height, width, channels]` as a picture, and a batch of either as a grid. */
  readonly image: (tensor: Tensor, options?: ImageOptions) => ImageHandle
  /** Shows how far a loop has come, and how long the rest will take. A count gives 0, 1, … up to it. */
  readonly progress: Progress
  /** Calls a function now, and again each time that the slider is moved. What it shows or returns appears below. */
  readonly slider: (options: SliderOptions, callback: (value: number) => unknown) => void
}

export interface DisplayHost extends SliderHost {
  /** Adds an output to the calling cell, and returns a function that replaces its data. */
  show(output: Output): (data: MimeBundle) => void
}

/** Makes the display globals, and keeps what they show up to date. */
export class Displays {
  readonly globals: DisplayGlobals
  readonly sliders: Sliders
  private readonly host: DisplayHost
  private readonly handles: WeakSet<object> = new WeakSet()
  private readonly changed: Set<() => void> = new Set()
  private nextId: number = 1

  constructor(host: DisplayHost) {
    this.host = host
    this.sliders = new Sliders(host, {
      open: (render) => this.open(render),
      show: (output) => this.show(output),
      describe: (value) => this.describeResult(value, 'display'),
    })
    this.globals = {
      display: (...values) => {
        for (const value of values)
          this.show({ output_type: 'display_data', metadata: {}, ...describe(value, 'display') })
      },
      plot: (data, options) => this.plot(data, options),
      image: (tensor, options) => this.image(tensor, options),
      progress: progressWith(
        (render) => this.open(render),
        () => host.currentRun().id,
      ),
      slider: (options, callback) => this.sliders.create(options, callback),
    }
  }

  /** Adds an output under the slider whose callback is running, or else to the calling cell. */
  show(output: Output): (data: MimeBundle) => void {
    return this.sliders.currentCall?.add(output) ?? this.host.show(output)
  }

  /** What to show for a cell's last expression. A plot or an image has shown itself already. */
  describeResult(value: unknown, of: 'display' | 'cell' | 'console'): Description | undefined {
    return value === undefined || this.handles.has(value as object) ? undefined : describe(value, of)
  }

  flush(): void {
    // Sending a plot under a slider changes the slider, which then joins the set, and is reached too.
    for (const send of this.changed) send()
  }

  private open(render: () => MimeBundle): LiveDisplay {
    const id = `display-${this.nextId++}`
    const output: RichOutput = {
      output_type: 'display_data',
      metadata: {},
      data: render(),
      transient: { displayId: id },
    }
    const replace = this.show(output)
    const send = (): void => {
      this.changed.delete(send)
      replace(render())
    }
    return { id, send, invalidate: () => void this.changed.add(send) }
  }

  private plot(data: PlotData, options: PlotOptions = {}): PlotHandle {
    let state = new PlotState(data, options)
    const { invalidate } = this.open(() => state.render())
    const handle: PlotHandle = {
      append: (more, { x } = {}) => {
        state.append(more, x)
        invalidate()
      },
      update: (replacement, changes = {}) => {
        state = new PlotState(replacement, (options = { ...options, ...changes }))
        invalidate()
      },
    }
    this.handles.add(handle)
    return handle
  }

  private image(tensor: Tensor, options: ImageOptions = {}): ImageHandle {
    let render = prepareImage(tensor, options)
    const { invalidate } = this.open(() => render())
    const handle: ImageHandle = {
      update: (replacement, changes = {}) => {
        render = prepareImage(replacement, { ...options, ...changes })
        options = { ...options, ...changes }
        invalidate()
      },
    }
    this.handles.add(handle)
    return handle
  }
}
