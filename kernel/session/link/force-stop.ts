// Code with no probes, such as a package's loop or a regular expression, never notices an interrupt. The relay thread
// ends it through V8's inspector, which empties the main thread's stack and leaves its variables as they are.
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { PACKAGE_ROOT } from '../../runtime/package-root.ts'

/** How long code has to stop by itself, with its `finally` blocks. */
const GRACE_MS = 400
const RETRY_MS = 20
const POLL_MS = 2
const OWN_FILES = pathToFileURL(join(PACKAGE_ROOT, 'dist', '/')).href
const CLAIM_KEY = 'tapescope.forceStop'

/** The values of the word that both threads share, in the order that they come. */
const Stop = { None: 0, Asked: 1, Claimed: 2 } as const

/** The files of the functions on the stack that led to `callee`, innermost first. */
function runningFiles(callee: () => void): string[] {
  const { prepareStackTrace, stackTraceLimit } = Error as { prepareStackTrace?: unknown; stackTraceLimit: number }
  Object.assign(Error, { prepareStackTrace: (_: Error, sites: unknown) => sites, stackTraceLimit: Infinity })
  const holder = { stack: [] as NodeJS.CallSite[] }
  Error.captureStackTrace(holder, callee)
  const sites = holder.stack
  Object.assign(Error, { prepareStackTrace, stackTraceLimit })
  return sites
    .filter((site) => !site.isAsync())
    .map((site) => site.getScriptNameOrSourceURL() ?? '')
    .filter((file) => file !== '')
}

/** Tapescope's own code, the packages that it calls and Node's async hooks must not be left half way. */
function isSafeToStop(running: readonly string[]): boolean {
  if (running[0]?.endsWith('async_hooks')) return false
  const files = running.filter((file) => !file.startsWith('node:'))
  const caller = files.find((file) => file.startsWith(OWN_FILES) || !/[\\/]node_modules[\\/]/.test(file))
  return caller === undefined ? files.length > 0 : !caller.startsWith(OWN_FILES)
}

/** The main thread's side. `aboutToStop` runs on top of the code that is to be ended, and gives an error for it. */
export function allowForceStop(state: Int32Array, aboutToStop: () => Error): void {
  const claim = (): void => {
    if (Atomics.load(state, 0) !== Stop.Asked || !isSafeToStop(runningFiles(claim))) return
    // Node aborts if a callback ends with its async context still open. This is how it closes them after a throw.
    ;(process as unknown as { _fatalException(error: Error): void })._fatalException(aboutToStop())
    Atomics.store(state, 0, Stop.Claimed)
    // The order to stop must be waiting when this returns, or the code would go on and open another context.
    // This spins, because the code below may be in Atomics.wait, which does not nest.
    while (Atomics.load(state, 0) === Stop.Claimed);
  }
  Object.defineProperty(globalThis, Symbol.for(CLAIM_KEY), { value: claim })
}

/** The main thread calls this on hearing of an interrupt. If its event loop turns, nothing is stuck. */
export function callOffForceStop(state: Int32Array): void {
  setImmediate(() => Atomics.compareExchange(state, 0, Stop.Asked, Stop.None))
}

/** The relay thread's side. Call it before the main thread hears of the interrupt. */
export async function forceStopIfStuck(state: Int32Array): Promise<void> {
  if (Atomics.compareExchange(state, 0, Stop.None, Stop.Asked) !== Stop.None) return
  for (await sleep(GRACE_MS); Atomics.load(state, 0) === Stop.Asked; await sleep(RETRY_MS)) {
    const inspector = new (await import('node:inspector/promises')).Session()
    inspector.connectToMainThread()
    const answer = inspector.post('Runtime.evaluate', { expression: `this[Symbol.for('${CLAIM_KEY}')]()` })
    let isAnswered = false
    void answer.catch(() => {}).then(() => (isAnswered = true))
    while (!isAnswered && Atomics.load(state, 0) !== Stop.Claimed) await sleep(POLL_MS)
    if (isAnswered) {
      inspector.disconnect()
      continue
    }
    const stopped = inspector.post('Runtime.terminateExecution')
    Atomics.store(state, 0, Stop.None)
    await stopped
    return inspector.disconnect()
  }
}
