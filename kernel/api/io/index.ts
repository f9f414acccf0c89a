// `tf.io`.
import { lacking } from '../lacking.ts'

export { loadCheckpoint, saveCheckpoint } from './checkpoint.ts'
export type { CsvOptions, TextOptions } from './csv-options.ts'
export type { CsvTable } from './csv.ts'
export * from './files.ts'

/** @internal */
export const {
  browserFiles,
  browserHTTPRequest,
  http,
  fileSystem,
  fromMemory,
  fromMemorySync,
  withSaveHandler,
  withSaveHandlerSync,
  loadWeights,
  encodeWeights,
  decodeWeights,
  listModels,
  copyModel,
  moveModel,
  removeModel,
} = lacking('tf.io', 'Use tf.io.saveCheckpoint and loadCheckpoint, which take a path or a URL.')

/** @internal */
export const { registerLoadRouter, registerSaveRouter } = lacking('tf.io', 'Use tf.registerFileSystem.')
