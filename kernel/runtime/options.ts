import { describeValue, invalid } from './errors.ts'

/** Whether a value is a plain object. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false
  const prototype: unknown = Object.getPrototypeOf(value)
  return prototype === null || Object.getPrototypeOf(prototype) === null
}

/** Refuses options that are not among `known`, since a misspelt one would silently change a result. */
export function checkOptions(owner: string, options: object, known: readonly string[]): void {
  const isPlain = isRecord(options)
  const stray = isPlain ? Object.keys(options).find((key) => !known.includes(key)) : undefined
  if (isPlain && stray === undefined) return
  const got = isPlain ? `"${stray}"` : describeValue(options)
  throw invalid(`${owner} takes the options { ${known.join(', ')} }, but got ${got}.`)
}
