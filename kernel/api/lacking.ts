// An ES module cannot catch the use of a name that it lacks, so we export a stand-in for each of TensorFlow.js's.
import { TapescopeError } from '../runtime/errors.ts'

/** Throws when it is called or constructed. So does any member of it, which lets it stand for a namespace too. */
export type StandIn = (...given: unknown[]) => never

const standIns = new WeakSet<object>()

function standIn(path: string, advice: string): StandIn {
  function refuse(): never {
    throw new TapescopeError('UNIMPLEMENTED', `TensorFlow.js's ${path} is not in Tapescope. ${advice}`)
  }
  const proxy = new Proxy(refuse, {
    // With a `then`, awaiting it would call it.
    get: (target, key): unknown =>
      typeof key === 'symbol' || key in target || key === 'then'
        ? Reflect.get(target, key)
        : standIn(`${path}.${key}`, advice),
  })
  standIns.add(proxy)
  return proxy
}

/** Stand-ins to destructure under any names, as members of `owner`. `advice` says what to use instead. */
export function lacking(owner: string, advice: string): Record<string, StandIn> {
  return new Proxy({}, { get: (_, name) => standIn(`${owner}.${String(name)}`, advice) })
}

export function isStandIn(value: unknown): boolean {
  return standIns.has(value as object)
}
