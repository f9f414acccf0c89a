import { describeValue, invalid } from '../../runtime/errors.ts'
import { quote } from './failures.ts'

/** A test of an option's value, and what passes it in words. */
export type OptionRule = readonly [accepts: (value: unknown) => boolean, expected: string]

export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false
  const prototype: unknown = Object.getPrototypeOf(value)
  return prototype === null || prototype === Object.prototype
}

/** Refuses unknown options as well as bad values, since a misspelt option would otherwise do nothing. */
export function checkOptions(options: unknown, rules: Readonly<Record<string, OptionRule>>): void {
  if (!isRecord(options)) throw invalid(`The options must be an object, but are ${describeValue(options)}.`)
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name)) {
      throw invalid(`There is no option ${quote(name)}. The options are ${Object.keys(rules).join(', ')}.`)
    }
    const [accepts, expected] = rules[name]
    if (value !== undefined && !accepts(value)) {
      throw invalid(`The option ${name} must be ${expected}, but is ${describeValue(value)}.`)
    }
  }
}
