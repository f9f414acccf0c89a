import { NONE } from '../../../shared/recording/format.ts'
import { History } from '../../../shared/recording/history.ts'
import { type Layer, layersOf } from '../../../shared/recording/layers.ts'
import type { RecordingInfo } from '../../../shared/recording/messages.ts'
import type { Summary } from '../../../shared/recording/summary.ts'
import { ask, type TapeSource } from '../state/source.ts'
import { useTape } from '../state/store.ts'

/** More curves than this cannot be told apart, so a deeper model shows an even sample of its layers. */
const MAX_LAYERS = 24

/** What is drawn of a layer. The arrays are missing where the elements were released. */
export interface LayerProfile extends Layer {
  readonly summary: Summary
  readonly gradientSummary: Summary | undefined
  readonly bins: Float64Array | undefined
  readonly magnitudes: Float64Array | undefined
  readonly flatShares: Float64Array | undefined
}

export interface TapeProfile {
  readonly info: RecordingInfo
  readonly layers: readonly LayerProfile[]
  /** How many layers the tape has, shown or not. */
  readonly total: number
}

export async function openTape(source: TapeSource, { id, revision }: RecordingInfo): Promise<History> {
  const { shown } = useTape.getState()
  if (shown?.info.id === id && shown.info.revision === revision) return shown.history
  return new History((await ask(source, { type: 'open', recording: id })).recording)
}

async function profileLayer(source: TapeSource, recording: number, layer: Layer): Promise<LayerProfile> {
  const { value, gradient, flat } = layer
  const hasGradient = gradient !== NONE
  const released = (): undefined => undefined
  const [{ summaries }, bins, magnitudes, units] = await Promise.all([
    ask(source, { type: 'summaries', recording, values: hasGradient ? [value, gradient] : [value] }),
    ask(source, { type: 'bins', recording, value }).catch(released),
    hasGradient ? ask(source, { type: 'magnitudes', recording, value: gradient }).catch(released) : undefined,
    flat && ask(source, { type: 'units', recording, value, low: flat.low, high: flat.high }).catch(released),
  ])
  const [summary, gradientSummary] = summaries
  return {
    ...layer,
    summary,
    gradientSummary,
    bins: bins?.counts,
    magnitudes: magnitudes?.counts,
    flatShares: units?.shares,
  }
}

export async function profileTape(source: TapeSource, info: RecordingInfo): Promise<TapeProfile> {
  const all = layersOf(await openTape(source, info))
  const count = Math.min(MAX_LAYERS, all.length)
  const chosen = Array.from(
    { length: count },
    (_, index) => all[Math.round((index * (all.length - 1)) / Math.max(1, count - 1))],
  )
  const layers = await Promise.all(chosen.map((layer) => profileLayer(source, info.id, layer)))
  return { info, layers, total: all.length }
}
