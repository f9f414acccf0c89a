import { describeValue, invalid } from './errors.ts'
import { hooks } from './hooks.ts'

/** Calls the body of a scope. Scopes end when it returns, so ops after an `await` would silently fall outside. */
export function runSynchronously<T>(scopeName: string, body: () => T): T {
  if (typeof body !== 'function') {
    throw invalid(`${scopeName} takes a function, as in ${scopeName}(() => …), but got ${describeValue(body)}.`)
  }
  const result = body()
  if (result instanceof Promise) {
    // The error below is the one to report, not a later rejection that nobody can catch.
    result.catch(() => {})
    throw invalid(
      `The function given to ${scopeName} returned a promise, but the scope ends as soon as it returns. ` +
        'Do the awaiting before or after it, and keep the function synchronous.',
    )
  }
  return result
}

/** Groups the ops that `body` runs under a name in the debugger's graph, and returns what `body` returns. */
export function scope<T>(name: string, body: () => T): T {
  if (typeof name !== 'string') throw invalid(`tf.scope takes a name first, but got ${describeValue(name)}.`)
  const { recorder } = hooks
  recorder?.scopeStarted(name)
  try {
    return runSynchronously('tf.scope', body)
  } finally {
    recorder?.scopeEnded()
  }
}
