import { LEAST_UPPER_BOUND, originalPositionFor, TraceMap } from '@jridgewell/trace-mapping'

/** A place in a text. Both numbers start at 1, as in stack traces. */
export interface Position {
  readonly line: number
  readonly column: number
}

/** Maps positions back through rewrites, given their source map mappings with the last rewrite first. */
export function positionMapper(rewrites: readonly string[]): (position: Position) => Position {
  const maps = rewrites.map((mappings) => new TraceMap({ version: 3, names: [], sources: [''], mappings }))
  return (position) =>
    maps.reduce(({ line, column }, map) => {
      const needle = { line, column: Math.max(column - 1, 0) }
      let found = originalPositionFor(map, needle)
      // Inserted text at the start of a line belongs to what follows it.
      if (found.line === null) found = originalPositionFor(map, { ...needle, bias: LEAST_UPPER_BOUND })
      return found.line === null ? { line, column: 1 } : { line: found.line, column: found.column + 1 }
    }, position)
}

export function originalPosition(rewrites: readonly string[], position: Position): Position {
  return positionMapper(rewrites)(position)
}
