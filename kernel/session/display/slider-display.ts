// A slider's settings, and the forms in which it is shown.
import { escapeMarkup } from '../../../shared/html.ts'
import { isRich, type MimeBundle, type Output, plainTextOf } from '../../../shared/notebook/outputs.ts'
import { SLIDER_MIME, type SliderDisplay } from '../../../shared/notebook/slider-display.ts'
import { describeValue, invalid } from '../../runtime/errors.ts'
import { checkOptions } from './options.ts'

export interface SliderOptions {
  readonly label?: string
  readonly min: number
  readonly max: number
  /** By default a power of ten that gives 100 to 1,000 positions. */
  readonly step?: number
  /** Where it starts. By default `min`. */
  readonly value?: number
}

export type SliderSettings = Omit<SliderDisplay, 'outputs'>

export function sliderSettings(options: SliderOptions, callback: unknown): SliderSettings {
  checkOptions('slider', options, ['label', 'min', 'max', 'step', 'value'])
  const { min, max, value = min } = options
  const { step = Number(`1e${Math.floor(Math.log10((max - min) / 100))}`) } = options
  for (const [name, given] of Object.entries({ min, max, value })) {
    if (!Number.isFinite(given)) throw invalid(`slider: ${name} must be a finite number, not ${describeValue(given)}.`)
  }
  if (min >= max) throw invalid(`slider: min must be less than max, but they are ${min} and ${max}.`)
  if (typeof step !== 'number' || !(step > 0 && step <= max - min)) {
    throw invalid(`slider: step must be above 0 and at most max - min, not ${describeValue(step)}.`)
  }
  if (value < min || value > max) throw invalid(`slider: the value ${value} is not between ${min} and ${max}.`)
  if (typeof callback !== 'function') {
    throw invalid(`slider: the second argument must be a function of the value, not ${describeValue(callback)}.`)
  }
  return { label: String(options.label ?? 'value'), min, max, step, value }
}

/** An output's picture or table, for viewers that would otherwise get only the slider's text. */
function markupOf(output: Output): string | undefined {
  if (!isRich(output)) return undefined
  const { 'image/png': png, 'image/svg+xml': svg, 'text/html': html } = output.data as Record<string, string>
  if (png) return `<img src="data:image/png;base64,${png}">`
  return svg ? `<img src="data:image/svg+xml;base64,${Buffer.from(svg).toString('base64')}">` : html
}

export function renderSlider(slider: SliderDisplay): MimeBundle {
  const { label, value, min, max, outputs } = slider
  const heading = `${label} = ${value} (a slider from ${min} to ${max})\n`
  const markups = outputs.map(markupOf)
  const pre = (text: string): string => `<pre>${escapeMarkup(text.trimEnd())}</pre>`
  const html = (): string => [pre(heading), ...outputs.map((it, at) => markups[at] ?? pre(plainTextOf(it)))].join('\n')
  // Only Tapescope reads the outputs inside, and it needs no picture of a plot.
  const lean = outputs.map((it) => (isRich(it) ? { ...it, data: withoutSvg(it.data) } : it))
  return {
    [SLIDER_MIME]: { ...slider, outputs: lean },
    ...(markups.some(Boolean) && { 'text/html': html() }),
    'text/plain': (heading + outputs.map(plainTextOf).join('')).trimEnd(),
  }
}

function withoutSvg(data: MimeBundle): MimeBundle {
  const { 'image/svg+xml': _, ...rest } = data
  return rest
}
