// NumPy's notation for slices, as `t.at(':, 1:3, -1')` takes it.
import { describeValue, invalid } from '../runtime/errors.ts'
import { type Tensor, typeOf } from '../runtime/tensor.ts'
import { stridedSlice } from './functions/slicing.ts'

type Subscript =
  | { readonly kind: 'ellipsis' | 'newAxis' }
  | { readonly kind: 'index'; readonly start: number }
  | { readonly kind: 'range'; readonly start?: number; readonly stop?: number; readonly step: number }

/** The op's masks have a bit for each subscript. */
const MAX_SUBSCRIPTS = 31
const INTEGER = /^[+-]?\d{1,15}$/

function parse(text: string, fail: (problem: string) => Error): Subscript {
  if (text === '...' || text === '…') return { kind: 'ellipsis' }
  if (text === 'None' || text === 'newaxis') return { kind: 'newAxis' }
  if (INTEGER.test(text)) return { kind: 'index', start: Number(text) }
  const parts = text.split(':').map((part) => part.trim())
  if (parts.length < 2 || parts.length > 3 || !parts.every((part) => part === '' || INTEGER.test(part))) {
    throw fail(
      `${describeValue(text)} is not an integer, start:stop:step, ... or None. ` +
        'Put numbers in with a template, as in `${i}:${i + 2}`, and use gather for a list of positions',
    )
  }
  const [start, stop, step = 1] = parts.map((part) => (part === '' ? undefined : Number(part)))
  if (step === 0) throw fail('a step cannot be 0')
  return { kind: 'range', start, stop, step }
}

function checkAgainstShape(subscripts: readonly Subscript[], x: Tensor, fail: (problem: string) => Error): void {
  if (subscripts.length > MAX_SUBSCRIPTS) throw fail(`there can be at most ${MAX_SUBSCRIPTS} subscripts`)
  if (subscripts.filter(({ kind }) => kind === 'ellipsis').length > 1) throw fail('there can be only one ...')
  const used = subscripts.filter(({ kind }) => kind === 'index' || kind === 'range').length
  if (used > x.rank) throw fail(`${used} axes are indexed, but there are ${x.rank}`)
  let axis = 0
  for (const subscript of subscripts) {
    if (subscript.kind === 'index' && (subscript.start < -x.dims[axis] || subscript.start >= x.dims[axis])) {
      throw fail(`index ${subscript.start} is out of range for axis ${axis}, which has size ${x.dims[axis]}`)
    }
    if (subscript.kind !== 'newAxis') axis += subscript.kind === 'ellipsis' ? x.rank - used : 1
  }
}

/** Bounds beyond an axis are clamped anyway, and this keeps all of them int32. */
function clamped(position: number): number {
  return Math.max(-(2 ** 31 - 1), Math.min(position, 2 ** 31 - 1))
}

export function at(x: Tensor, ...given: readonly (string | number)[]): Tensor {
  const stray = given.findIndex((item) => typeof item !== 'string' && typeof item !== 'number')
  if (stray >= 0 || given.length === 0) {
    throw invalid(
      `at takes slices as text, as in t.at(':, 1:3'), or integers, but got ${describeValue(given[stray])}. ` +
        'Use gather for a list of positions.',
    )
  }
  const text = given.join(', ')
  const fail = (problem: string): Error => invalid(`at(${describeValue(text)}) of ${typeOf(x)}: ${problem}.`)
  const subscripts = text
    .replace(/,\s*$/, '')
    .split(',')
    .map((part) => parse(part.trim(), fail))
  checkAgainstShape(subscripts, x, fail)

  const mask = (isSet: (subscript: Subscript) => boolean): number =>
    subscripts.reduce((bits, subscript, position) => (isSet(subscript) ? bits | (1 << position) : bits), 0)
  return stridedSlice(
    x,
    subscripts.map((s) => ('start' in s ? clamped(s.start ?? 0) : 0)),
    subscripts.map((s) => (s.kind === 'index' ? s.start + 1 : s.kind === 'range' ? clamped(s.stop ?? 0) : 0)),
    subscripts.map((s) => (s.kind === 'range' ? clamped(s.step) : 1)),
    mask((s) => s.kind === 'range' && s.start === undefined),
    mask((s) => s.kind === 'range' && s.stop === undefined),
    mask((s) => s.kind === 'ellipsis'),
    mask((s) => s.kind === 'newAxis'),
    mask((s) => s.kind === 'index'),
  )
}
