import { describeValue, invalid } from '../runtime/errors.ts'
import { isRecord } from './structure.ts'

/** What to give where no path connects two tensors: null, or zeros. */
export type Unconnected = 'none' | 'zero'

export interface UnconnectedOption<Choice extends Unconnected = Unconnected> {
  readonly unconnected?: Choice
}

/** Refuses options that are not among `known`, since a misspelt one would silently change a result. */
export function checkOptions(owner: string, options: object, known: readonly string[]): void {
  const isPlain = isRecord(options)
  const stray = isPlain ? Object.keys(options).find((key) => !known.includes(key)) : undefined
  if (isPlain && stray === undefined) return
  const got = isPlain ? `"${stray}"` : describeValue(options)
  throw invalid(`${owner} takes the options { ${known.join(', ')} }, but got ${got}.`)
}

export function wantsZeros({ unconnected = 'none' }: UnconnectedOption): boolean {
  if (unconnected === 'none' || unconnected === 'zero') return unconnected === 'zero'
  throw invalid(`unconnected must be 'none' or 'zero', but is ${describeValue(unconnected)}.`)
}

export function flagOption(name: string, value: unknown, fallback: boolean): boolean {
  if (value == null || typeof value === 'boolean') return value ?? fallback
  throw invalid(`${name} must be true or false, but is ${describeValue(value)}.`)
}

export function nameOption(value: unknown): string | undefined {
  if (value == null || typeof value === 'string') return value ?? undefined
  throw invalid(`name must be a string, but is ${describeValue(value)}.`)
}
