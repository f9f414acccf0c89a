import { describeValue, invalid } from '../../runtime/errors.ts'

/** Throws unless `options` is an object with no other keys than these. */
export function checkOptions(call: string, options: unknown, known: readonly string[]): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw invalid(
      `${call}: the options must be an object, as in { ${known.join(', ')} }, not ${describeValue(options)}.`,
    )
  }
  const unknown = Object.keys(options).find((key) => !known.includes(key))
  if (unknown === undefined) return
  const list = known.length > 1 ? `options are ${known.slice(0, -1).join(', ')} and` : 'only option is'
  throw invalid(`${call}: there is no option "${unknown}". The ${list} ${known.at(-1)}.`)
}
