import { describeValue, invalid, TapescopeError } from '../../runtime/errors.ts'
import { badArgument, badCall, checkFinite, checkInteger } from '../arguments.ts'

/** TensorFlow.js's options that Tapescope lacks, with what to do instead. */
const LACKING_OPTIONS: readonly [RegExp, string][] = [
  [/Constraint$/, 'Assign the constrained weight yourself after each step, as in an onBatchEnd callback'],
  [/^activityRegularizer$/, 'Add the penalty to the loss in a loop around optimizer.minimize'],
  [/^maskZero$/, 'Batch sequences of one length, or weight the loss in a loop around optimizer.minimize'],
  [/^stateful$/, 'Set returnState, and pass the state back as apply(x, { initialState })'],
  [/^resetAfter$/, 'The reset gate is applied before the recurrent product, as in TensorFlow.js'],
  [/^(stepsPerEpoch|validationSteps|steps)$/, 'Slice the data to the length that you want'],
  [/^sampleWeight$/, 'Use classWeight, or weight the loss in a loop around optimizer.minimize'],
]

export function lacks(what: string, advice: string): TapescopeError {
  return new TapescopeError('UNIMPLEMENTED', `Tapescope has no ${what}. ${advice}.`)
}

/** Reads the options of one call, each with a check, and refuses any that nothing read. */
export class Config {
  /** The function's name without `tf.`. */
  readonly caller: string
  readonly #given: Readonly<Record<string, unknown>>
  readonly #known = new Set<string>()

  constructor(caller: string, given: unknown) {
    given ??= {}
    if (Object.getPrototypeOf(given) !== null && Object.prototype.toString.call(given) !== '[object Object]') {
      throw badArgument(caller, 'the options', 'an object', given)
    }
    this.caller = caller
    this.#given = given as Record<string, unknown>
  }

  /** Reads `given` with `read`, which must ask for every option that exists. */
  static read<T>(caller: string, given: unknown, read: (config: Config) => T): T {
    const config = new Config(caller, given)
    const result = read(config)
    config.#refuseRest()
    return result
  }

  /** The value as it was given, with null as undefined. */
  any(name: string): unknown {
    this.#known.add(name)
    return this.#given[name] ?? undefined
  }

  /** An integer of at least `least`. Without a fallback, it is required. */
  count(name: string, fallback?: number, least: number = 1): number {
    return checkInteger(this.caller, name, this.any(name) ?? fallback, least)
  }

  optionalCount(name: string): number | undefined {
    return this.any(name) === undefined ? undefined : this.count(name)
  }

  number(name: string, fallback?: number): number {
    return checkFinite(this.caller, name, this.any(name) ?? fallback)
  }

  nonNegative(name: string, fallback?: number): number {
    const value = this.number(name, fallback)
    if (value < 0) throw badArgument(this.caller, name, 'at least 0', value)
    return value
  }

  /** A number from 0 up to, but not including, 1. */
  fraction(name: string, fallback?: number): number {
    const value = this.nonNegative(name, fallback)
    if (value >= 1) throw badArgument(this.caller, name, 'below 1', value)
    return value
  }

  seed(): number | undefined {
    return this.any('seed') === undefined ? undefined : this.number('seed')
  }

  flag(name: string, fallback: boolean): boolean {
    return this.choice(name, [true, false], fallback)
  }

  choice<const Choice>(name: string, choices: readonly Choice[], fallback: NoInfer<Choice>): Choice {
    const value = (this.any(name) ?? fallback) as Choice
    if (choices.includes(value)) return value
    throw badArgument(this.caller, name, choices.map(describeValue).join(' or '), value)
  }

  /** A height and a width, or one number for both. */
  pair(name: string, fallback?: number | readonly number[]): [number, number] {
    const value = this.any(name) ?? fallback
    const pair: unknown[] = Array.isArray(value) ? value : [value, value]
    if (pair.length !== 2 || !pair.every((size) => Number.isSafeInteger(size) && (size as number) > 0)) {
      throw badArgument(this.caller, name, 'a positive integer or two of them', value)
    }
    return [pair[0] as number, pair[1] as number]
  }

  /** Positive sizes, with null (or -1) for one that is not known. */
  sizes(name: string): (number | null)[] | undefined {
    const value = this.any(name)
    if (value === undefined) return undefined
    const isSize = (size: unknown): boolean => size == null || size === -1 || (Number.isSafeInteger(size) && +size > 0)
    if (!Array.isArray(value) || !value.every(isSize)) {
      throw badArgument(this.caller, name, 'an array of positive sizes, such as [28, 28]', value)
    }
    return Array.from(value as (number | null)[], (size) => (size === -1 ? null : (size ?? null)))
  }

  #refuseRest(): void {
    for (const [name, value] of Object.entries(this.#given)) {
      if (this.#known.has(name) || value == null) continue
      const advice = LACKING_OPTIONS.find(([pattern]) => pattern.test(name))?.[1]
      if (advice !== undefined && value === false) continue
      if (advice !== undefined) throw lacks(`${name} option in tf.${this.caller}`, advice)
      const plain = name.replaceAll('_', '').toLowerCase()
      const meant = [...this.#known].find((known) => known.toLowerCase() === plain)
      const known = this.#known.size > 0 ? `The options are ${[...this.#known].join(', ')}` : 'It takes none'
      throw badCall(this.caller, `there is no option ${describeValue(name)}. ${meant ? `Write ${meant}` : known}.`)
    }
  }
}

/** The entry of `table` that a string names. `role` says what the string is for. */
export function lookUp<T>(role: string, table: Readonly<Record<string, T>>, name: unknown): T {
  if (typeof name === 'string' && Object.hasOwn(table, name)) return table[name]
  throw invalid(`${role} must be one of ${Object.keys(table).join(', ')}, but is ${describeValue(name)}.`)
}
