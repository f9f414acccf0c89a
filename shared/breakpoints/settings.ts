import { z } from 'zod'

export const MAX_BREAKPOINTS = 1000

const opName = z.string().min(1).max(200)

const lineBreakpointSchema = z.object({
  /** A cell's id or a file's path. */
  source: z.string().max(4096),
  line: z.int().positive(),
  /** Narrows it to the line's ops of one type. */
  op: opName.optional(),
})

export type LineBreakpoint = z.infer<typeof lineBreakpointSchema>

export const breakpointsSchema = z.object({
  nonFinite: z.boolean(),
  copy: z.boolean(),
  /** Bounds on a gradient's root mean square, which for a scalar is its magnitude. */
  gradientAbove: z.number().nonnegative().nullable(),
  gradientBelow: z.number().positive().nullable(),
  ops: z.array(opName).max(MAX_BREAKPOINTS),
  lines: z.array(lineBreakpointSchema).max(MAX_BREAKPOINTS),
  /** Where all but the gradient bounds apply. */
  direction: z.enum(['both', 'forward', 'backward']),
})

/** Everything that a notebook's cells pause on. */
export type Breakpoints = z.infer<typeof breakpointsSchema>

export const NO_BREAKPOINTS: Breakpoints = {
  nonFinite: false,
  copy: false,
  gradientAbove: null,
  gradientBelow: null,
  ops: [],
  lines: [],
  direction: 'both',
}

export function isAnySet({ nonFinite, copy, gradientAbove, gradientBelow, ops, lines }: Breakpoints): boolean {
  return nonFinite || copy || gradientAbove !== null || gradientBelow !== null || ops.length + lines.length > 0
}

/** Where a line of `before` is in `after`, or undefined if it was deleted. */
export function followLine(before: string, after: string, line: number): number | undefined {
  if (before === after) return line
  const [old, now] = [before, after].map((text) => text.split(/\r\n?|\n/))
  const shortest = Math.min(old.length, now.length)
  let [head, tail] = [0, 0]
  while (head < shortest && old[head] === now[head]) head++
  while (head + tail < shortest && old.at(-1 - tail) === now.at(-1 - tail)) tail++
  if (line <= head) return line
  if (line > old.length - tail) return line + now.length - old.length

  // Among the lines that changed, it is the nearest with the same text, or else the one that took its place.
  const text = old[line - 1].trim()
  const changed = Array.from({ length: now.length - tail - head }, (_, index) => head + index + 1)
  const same = changed.filter((other) => now[other - 1].trim() === text)
  return (same.length > 0 ? same : changed).sort((a, b) => Math.abs(a - line) - Math.abs(b - line))[0]
}

/** The breakpoints once the text of one source has changed. A line keeps at most one. */
export function followLines(
  lines: readonly LineBreakpoint[],
  source: string,
  before: string,
  after: string,
): LineBreakpoint[] {
  const taken = new Set<number>()
  return lines.flatMap((breakpoint) => {
    if (breakpoint.source !== source) return [breakpoint]
    const line = followLine(before, after, breakpoint.line)
    if (line === undefined || taken.has(line)) return []
    taken.add(line)
    return [{ ...breakpoint, line }]
  })
}
