/** The panel shows a parallel tensor as one of its components. The recording itself gives the first. */
import type { Recording } from '../../../shared/recording/format.ts'
import type { TapeRequest } from '../../../shared/recording/messages.ts'
import { componentsByValue } from '../../../shared/recording/placement.ts'
import type { TapeSource } from '../state/source.ts'

const ELEMENT_REQUESTS = ['window', 'plane', 'bins', 'magnitudes', 'units', 'digest']

/** A recording and a source in which every parallel value has the shape and the elements of one component. */
export function viewOfComponent(source: TapeSource, recording: Recording, index: number): [TapeSource, Recording] {
  if (index === 0 || recording.components === undefined) return [source, recording]
  const components = componentsByValue(recording)
  const shown = (value: number): number => components.get(value)?.[index] ?? value
  const redirected = (request: TapeRequest): TapeRequest => {
    if (!('recording' in request) || request.recording !== recording.id) return request
    if (request.type === 'summaries') return { ...request, values: request.values.map(shown) }
    const isOfElements = ELEMENT_REQUESTS.includes(request.type) && 'value' in request
    return isOfElements ? ({ ...request, value: shown(request.value as number) } as TapeRequest) : request
  }
  const { values } = recording
  return [
    {
      isFile: source.isFile,
      subscribe: (listener) => source.subscribe(listener),
      request: (request) => source.request(redirected(request)),
    },
    { ...recording, values: { ...values, shape: values.shape.map((_, value) => values.shape[shown(value)]) } },
  ]
}
