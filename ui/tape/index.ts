export { type LineAnnotation, useLineAnnotations, useSelectedLine } from './annotations.ts'
export { selectLine, showSource, showTensor } from './navigation.ts'
export type { TapeSource } from './state/source.ts'
export { TapePanel } from './TapePanel.tsx'
