import { current } from './state/connection.ts'

export { type LineAnnotation, useLineAnnotations, useSelectedLine } from './annotations.ts'
export type { TapeSource } from './state/source.ts'
export { TapePanel } from './TapePanel.tsx'

/** Shows the recording in which a tensor was made, with the tensor selected. */
export function showTensor(tensorId: number): void {
  void current.connection?.goTo({ type: 'locate', tensor: tensorId })
}

/** Shows the latest recording of a cell or file, if it has one. */
export function showSource(source: string): void {
  current.connection?.showSource(source)
}
