import { History } from '../../shared/recording/history.ts'
import type { TapeRequest } from '../../shared/recording/messages.ts'
import { sizeOf } from '../../shared/shape.ts'
import type { TapeFile } from '../../shared/tape-file/reader.ts'

/** What a viewer could ask of a file. Finding that out reads each recording as the viewer does. */
export function requestsFor(file: TapeFile): TapeRequest[] {
  const requests: TapeRequest[] = []
  for (const run of file.runs) {
    if (run.historyRevision) requests.push({ type: 'training', run: run.id, maxRows: 100 })
    for (const { id: recording } of run.recordings) {
      const history = new History((file.answer({ type: 'open', recording }) as any).recording)
      const { tensor } = history.recording.values
      requests.push({ type: 'open', recording }, { type: 'summaries', recording, values: [...tensor.keys()] })
      for (const source of history.pass?.sources ?? []) {
        requests.push({ type: 'paths', recording, pass: history.passIndex, source })
      }
      for (const value of tensor.keys()) {
        const shape = history.shapeOf(value)
        history.nameOf(value)
        history.deviceOf(value)
        history.siteOf(value)
        history.gradientOf(value)
        const [rows, columns] = [1, Math.min(256, sizeOf(shape) || 1)].map((count) => ({ count, stride: 1, step: 2 }))
        requests.push(
          { type: 'window', recording, value, start: shape.map(() => 0), rows: 8, columns: 8 },
          { type: 'plane', recording, value, offset: 0, rows, columns },
          { type: 'bins', recording, value },
          { type: 'magnitudes', recording, value },
          { type: 'digest', recording, value },
          { type: 'origin', recording, value },
          { type: 'locate', tensor: tensor[value] },
        )
      }
    }
  }
  return requests
}
