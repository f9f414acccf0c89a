import { describeValue, invalid } from '../runtime/errors.ts'

export { checkOptions } from '../runtime/options.ts'

/** What to give where no path connects two tensors: null, or zeros. */
export type Unconnected = 'none' | 'zero'

export interface UnconnectedOption<Choice extends Unconnected = Unconnected> {
  readonly unconnected?: Choice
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
