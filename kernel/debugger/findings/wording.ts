// How findings speak of numbers, ops, tensors and places.
import { basename, isAbsolute } from 'node:path'
import { NONE } from '../../../shared/recording/format.ts'
import { formatShape, type Shape, stridesOf } from '../../../shared/shape.ts'
import type { OpCall } from '../../runtime/op.ts'
import type { Frozen } from '../journal.ts'
import { provenanceOf } from '../provenance.ts'
import { sites } from '../sites.ts'

const MAX_LISTED = 4
const SPOKEN: Readonly<Record<string, string>> = {
  SelectV2: 'where',
  RealDiv: 'div',
  BatchMatMulV2: 'matMul',
  Conv2D: 'conv2d',
  CustomGradient: 'customGrad',
  RecomputeGradient: 'recomputeGrad',
  SoftmaxCrossEntropyWithLogits: 'softmaxCrossEntropy',
  SparseSoftmaxCrossEntropyWithLogits: 'sparseSoftmaxCrossEntropy',
}

/** Three significant digits. */
export function number(value: number): string {
  if (!Number.isFinite(value)) return String(value).replace('inity', '')
  const size = Math.abs(value)
  if (size === 0 || (size >= 1e-3 && size < 1e5)) return String(Number(value.toPrecision(3)))
  return value.toExponential(1).replace('.0e', 'e').replace('e+', 'e')
}

export function percent(share: number): string {
  return `${Math.floor(100 * share)}%`
}

/** The function that users call to run this op. */
export function functionOf({ op: { name, definition } }: OpCall): string {
  if (typeof definition.kernel === 'object') return name
  return SPOKEN[name] ?? name[0].toLowerCase() + name.slice(1).replace(/V2$/, '')
}

export function spoken(call: OpCall): string {
  return `\`${functionOf(call)}\``
}

/** As in "`a`, `b` and `c`". */
export function listed(names: readonly string[]): string {
  const shown = names.slice(0, names.length > MAX_LISTED ? MAX_LISTED - 1 : undefined).map((name) => `\`${name}\``)
  if (shown.length < names.length) shown.push(`${names.length - shown.length} more`)
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`
}

/** The names followed by a verb that agrees with them. */
export function subject(names: readonly string[], singular: string, plural: string): string {
  return `${listed(names)} ${names.length === 1 ? singular : plural}`
}

export function nameOf(tensor: Frozen): string | undefined {
  return provenanceOf(tensor)?.name
}

/** Its name, or else its type. */
export function mention(tensor: Frozen): string {
  const name = nameOf(tensor)
  if (name !== undefined) return `\`${name}\``
  const type = tensor.dims.length === 0 ? `${tensor.dtype} scalar` : `${tensor.dtype}${formatShape(tensor.dims)} tensor`
  return `${type.startsWith('int') ? 'an' : 'a'} ${type}`
}

export function capitalized(text: string): string {
  return text[0].toUpperCase() + text.slice(1)
}

export function uncapitalized(text: string): string {
  return text.replace(/^[A-Z](?=[a-z ])/, (initial) => initial.toLowerCase())
}

export function indexAt(dims: Shape, position: number): number[] {
  return stridesOf(dims).map((stride, axis) => Math.floor(position / stride) % dims[axis])
}

/** As in " in element [2,0]". It is empty for a scalar. */
export function inElement(dims: Shape, position: number): string {
  return dims.length === 0 ? '' : ` in element ${formatShape(indexAt(dims, position))}`
}

export function siteOf(made: Frozen | OpCall): number {
  return provenanceOf('outputs' in made ? made.outputs[0] : made)?.site ?? NONE
}

export function isSameLine(a: number, b: number): boolean {
  const [first, second] = [sites.get(a), sites.get(b)]
  return first?.source === second?.source && first?.line === second?.line
}

/** As in " on line 7", for a reader who is looking at the site `from`. It is empty for that same line. */
export function onLine(site: number, from: number): string {
  const place = sites.get(site)
  if (place === undefined || isSameLine(site, from)) return ''
  if (place.source === sites.get(from)?.source) return ` on line ${place.line}`
  return ` on line ${place.line} of ${isAbsolute(place.source) ? basename(place.source) : 'another cell'}`
}
