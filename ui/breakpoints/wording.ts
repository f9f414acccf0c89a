import type { Pause } from '../../shared/breakpoints/messages.ts'
import type { Breakpoints } from '../../shared/breakpoints/settings.ts'
import type { Cell } from '../../shared/notebook/document.ts'
import { formatCount, formatNumber } from '../tape/format.ts'

/** As in `CPU:1`. A device of another process keeps its job and task. */
export function shortDevice(name: string): string {
  return name.replace('/job:localhost/replica:0/task:0/device:', '')
}

/** As in `line 5 of cell 2`. */
export function describeLine({ source, line }: { source: string; line: number }, cells: readonly Cell[]): string {
  const number = cells.filter(({ type }) => type === 'code').findIndex(({ id }) => id === source) + 1
  if (number > 0) return `line ${line} of cell ${number}`
  if (source.startsWith('console:')) return `line ${line} of the console`
  return `line ${line} of ${/[\\/]/.test(source) ? source.split(/[\\/]/).at(-1) : 'a deleted cell'}`
}

export function describeReason({ reason, op, direction }: Pause): string {
  switch (reason.kind) {
    case 'step':
      return ''
    case 'op':
      return `There is a breakpoint on ${op}.`
    case 'line':
      return 'This line has a breakpoint.'
    case 'copy': {
      const what = direction === 'forward' ? 'a tensor' : 'a gradient'
      return `It copied ${what} from ${shortDevice(reason.from)} to ${shortDevice(reason.to)}.`
    }
    case 'non-finite':
      if (reason.input !== undefined) return `${reason.what} first appears here, in the gradient of ${reason.input}.`
      if (reason.heldBy !== undefined) return `${reason.what} came in with ${reason.heldBy}.`
      return `${reason.what} first appears in its output.`
    default: {
      const [size, bound] = [formatNumber(reason.size), formatNumber(reason.bound)]
      return `The gradient for ${reason.input} has size ${size}, which is ${reason.kind} ${bound}.`
    }
  }
}

/** A few words for each kind of breakpoint that is set. */
export function summarize({ nonFinite, copy, gradientAbove, gradientBelow, ops, lines }: Breakpoints): string[] {
  return [
    nonFinite && 'NaN or Inf',
    gradientAbove !== null && `∂ > ${formatNumber(gradientAbove)}`,
    gradientBelow !== null && `∂ < ${formatNumber(gradientBelow)}`,
    copy && 'copies',
    ...ops,
    lines.length > 0 && formatCount(lines.length, 'line'),
  ].filter((part) => part !== false)
}
