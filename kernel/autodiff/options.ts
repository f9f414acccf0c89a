import { describeValue, invalid } from '../runtime/errors.ts'

/** What to give where no path connects two tensors: null, or zeros. */
export type Unconnected = 'none' | 'zero'

export interface UnconnectedOption<Choice extends Unconnected = Unconnected> {
  readonly unconnected?: Choice
}

/** Refuses options that are not among `known`, since a misspelt one would silently change a result. */
export function checkOptions(owner: string, options: object, known: readonly string[]): void {
  const isPlain = typeof options === 'object' && options !== null && !Array.isArray(options)
  const stray = isPlain ? Object.keys(options).find((key) => !known.includes(key)) : undefined
  if (isPlain && stray === undefined) return
  const got = options?.constructor === Object ? `"${stray}"` : describeValue(options)
  throw invalid(`${owner} takes the options { ${known.join(', ')} }, but got ${got}.`)
}

export function wantsZeros({ unconnected = 'none' }: UnconnectedOption): boolean {
  if (unconnected === 'none' || unconnected === 'zero') return unconnected === 'zero'
  throw invalid(`unconnected must be 'none' or 'zero', but is ${describeValue(unconnected)}.`)
}
