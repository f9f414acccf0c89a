import { describeValue, invalid } from '../../../runtime/errors.ts'
import { type Address, parseAddress } from './spec.ts'

export interface ClusterOptions {
  /**
   * How long connecting may take, and how long a worker may be silent before an op fails. A slow op is no silence.
   * The default is 7000.
   */
  readonly timeoutMs?: number
  /** How often to try again while a worker is absent, four times a second. By default, until the timeout. */
  readonly retries?: number
  /**
   * How long workers keep this client's tensors once they hear nothing from it, as when its machine sleeps. An idle
   * notebook keeps itself known. The default is 600, and 0 means for ever.
   */
  readonly keepAliveSeconds?: number
  /** Where this process listens, as TensorFlow's clients do. The default is `'127.0.0.1'`, with any free port. */
  readonly address?: string
  /** Lets this process listen on every interface, without authentication. Only Linux can do without it. */
  readonly listenEverywhere?: boolean
}

export interface Settings extends Required<Omit<ClusterOptions, 'address'>> {
  readonly address: Address
}

const DEFAULTS = {
  timeoutMs: 7000,
  retries: Infinity,
  keepAliveSeconds: 600,
  address: '127.0.0.1',
  listenEverywhere: false,
}
const INT32_MAX = 2 ** 31 - 1

export function settingsOf(options: ClusterOptions): Settings {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw invalid(`tf.connectCluster takes its options as an object, but got ${describeValue(options)}.`)
  }
  const given = Object.entries(options).filter(([, value]) => value !== undefined)
  const stray = given.find(([name]) => !Object.hasOwn(DEFAULTS, name))
  if (stray) throw invalid(`tf.connectCluster has no option ${stray[0]}. It has ${Object.keys(DEFAULTS).join(', ')}.`)
  const chosen = { ...DEFAULTS, ...(Object.fromEntries(given) as ClusterOptions) }
  const check = (name: keyof ClusterOptions, isValid: boolean, expected: string): void => {
    if (!isValid)
      throw invalid(`tf.connectCluster: ${name} must be ${expected}, but is ${describeValue(chosen[name])}.`)
  }
  const isCount = (value: number): boolean => Number.isInteger(value) && value >= 0 && value <= INT32_MAX
  const { timeoutMs, retries, keepAliveSeconds, address, listenEverywhere } = chosen
  check('timeoutMs', isCount(timeoutMs) && timeoutMs > 0, 'a positive whole number of milliseconds')
  check('retries', isCount(retries) || retries === Infinity, 'a whole number')
  check('keepAliveSeconds', isCount(keepAliveSeconds), 'a whole number')
  check('listenEverywhere', typeof listenEverywhere === 'boolean', 'true or false')
  return { ...chosen, address: parseAddress(address, 'tf.connectCluster: address', true) }
}
