import type { OptionRule } from './options.ts'

export interface TextOptions {
  /** Such as `'windows-1251'` or `'shift_jis'`. UTF-8, UTF-16 and Windows-1252 are detected. */
  encoding?: string
}

/** Each of these is detected when it is left out. An error says when a file needs one. */
export interface CsvOptions extends TextOptions {
  /** One character. A space stands for any run of spaces and tabs. */
  delimiter?: string
  decimal?: '.' | ','
  /** Whether a row names the columns. Without one they are `column1`, `column2` and so on. */
  header?: boolean
  /** How many rows to skip at the top, or the numbers of the rows to skip, counted from 1 as errors count them. */
  skipRows?: number | readonly number[]
  /** How many rows at the end are not data, such as totals. */
  skipFooter?: number
  /** The value of empty cells and of those like `NA`. Without it, they are errors. */
  missing?: number
}

function isCount(value: unknown): boolean {
  return Number.isSafeInteger(value) && (value as number) >= 0
}

export const TEXT_OPTION_RULES: Readonly<Record<keyof TextOptions, OptionRule>> = {
  encoding: [(value) => typeof value === 'string', "a name such as 'utf-8'"],
}

export const CSV_OPTION_RULES: Readonly<Record<keyof CsvOptions, OptionRule>> = {
  ...TEXT_OPTION_RULES,
  delimiter: [
    (value) => typeof value === 'string' && /^[^"\r\n\ufeff]$/.test(value),
    'one character other than a quote',
  ],
  decimal: [(value) => value === '.' || value === ',', "'.' or ','"],
  header: [(value) => typeof value === 'boolean', 'true or false'],
  skipRows: [(value) => (Array.isArray(value) ? value.every(isCount) : isCount(value)), 'a count or a list of rows'],
  skipFooter: [isCount, 'a count'],
  missing: [(value) => typeof value === 'number', 'a number, such as NaN or 0'],
}
