export type { CsvOptions, TextOptions } from './csv-options.ts'
export type { CsvTable } from './csv.ts'
export * from './files.ts'
