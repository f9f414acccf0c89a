import type { Scope } from './provenance.ts'

/** Deeper calls, as in a recursion, count as part of the call at this depth. */
const MAX_DEPTH = 48

/**
 * The `tf.scope`s and the user's named functions that are in progress. Most calls run no op, so entering one only
 * notes its name, and a `Scope` is made when an op first asks for it.
 */
class ScopeStack {
  depth: number = 0
  private readonly names: string[] = []
  private readonly made: (Scope | undefined)[] = []

  /** Gives the depth to go back to. */
  enter(name: string): number {
    const depth = this.depth++
    if (depth < MAX_DEPTH) {
      this.names[depth] = name
      this.made[depth] = undefined
    }
    return depth
  }

  /** Also ends the calls that an exception left without their returning. */
  unwindTo(depth: number): void {
    if (depth < this.depth) this.depth = depth
  }

  /** Runs `body` as if in an earlier scope, whatever is in progress now. */
  within(scope: Scope | undefined, body: () => void): void {
    const saved = { depth: this.depth, names: this.names, made: this.made }
    const made: Scope[] = []
    for (let inner = scope; inner !== undefined; inner = inner.parent) made.unshift(inner)
    Object.assign(this, { depth: made.length, names: made.map(({ name }) => name), made })
    try {
      body()
    } finally {
      Object.assign(this, saved)
    }
  }

  current(depth: number = Math.min(this.depth, MAX_DEPTH)): Scope | undefined {
    if (depth === 0) return undefined
    return (this.made[depth - 1] ??= { name: this.names[depth - 1], parent: this.current(depth - 1) })
  }
}

export const scopes: ScopeStack = new ScopeStack()
