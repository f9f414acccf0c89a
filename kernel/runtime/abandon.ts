// Code that cannot be interrupted by an exception is ended by force, and then no `finally` block runs.
const resets: (() => void)[] = []

/** A module whose scopes end in `finally` blocks says here how to leave all of them at once. */
export function onScopesAbandoned(reset: () => void): void {
  resets.push(reset)
}

export function abandonScopes(): void {
  for (const reset of resets) reset()
}
