/** The geometry of a window that slides over an NHWC image, shared by convolutions and pools. */
import { formatShape, type Shape } from '../../shared/shape.ts'
import { invalid } from '../runtime/errors.ts'
import type { OpDefinition } from '../runtime/op.ts'
import { checkRank } from './shape-rules.ts'

export type WindowAttrs = {
  strides: readonly number[]
  padding: string
  explicit_paddings: readonly number[]
  data_format: string
}

export const WINDOW_ATTRS: NonNullable<OpDefinition<WindowAttrs>['attrs']> = {
  strides: { type: 'list(int)' },
  padding: { type: 'string', allowed: ['SAME', 'VALID', 'EXPLICIT'] },
  explicit_paddings: { type: 'list(int)', default: [] },
  data_format: { type: 'string', default: 'NHWC', allowed: ['NHWC'] },
}

/** Each member is a pair: along the height, then along the width. */
export interface Window {
  readonly strides: readonly number[]
  readonly paddingBefore: readonly number[]
  readonly positions: readonly number[]
}

/** The height and width in an attr of the form [1, height, width, 1]. */
export function spatial(name: string, values: readonly number[]): number[] {
  if (values.length === 4 && values[0] === 1 && values[3] === 1 && values[1] > 0 && values[2] > 0)
    return values.slice(1, 3)
  throw invalid(`${name} must be [1, height, width, 1] with positive sizes, but is ${formatShape(values)}.`)
}

function explicitPaddings({ padding, explicit_paddings: amounts }: WindowAttrs): readonly number[] {
  if (padding !== 'EXPLICIT') {
    if (amounts.length > 0) throw invalid(`explicit_paddings needs the padding EXPLICIT, not ${padding}.`)
    return [0, 0, 0, 0]
  }
  const isSpatial = amounts.length === 8 && [0, 1, 6, 7].every((index) => amounts[index] === 0)
  if (isSpatial && amounts.every((amount) => amount >= 0)) return amounts.slice(2, 6)
  throw invalid(`explicit_paddings must be [0, 0, top, bottom, left, right, 0, 0], but is ${formatShape(amounts)}.`)
}

/** `spans` are the window's height and width, after any dilation. */
export function slide(image: Shape, spans: readonly number[], attrs: WindowAttrs): Window {
  checkRank(
    'the image',
    image,
    4,
    ' Its axes are batch, height, width and channels; add a missing one with expandDims.',
  )
  const strides = spatial('strides', attrs.strides)
  const amounts = explicitPaddings(attrs)
  const axes = spans.map((span, axis) => {
    const [size, stride] = [image[axis + 1], strides[axis]]
    if (attrs.padding === 'SAME') {
      const count = Math.ceil(size / stride)
      return { count, before: Math.floor(Math.max(0, (count - 1) * stride + span - size) / 2) }
    }
    const room = size + amounts[2 * axis] + amounts[2 * axis + 1] - span
    if (room + stride >= 0) return { count: Math.floor((room + stride) / stride), before: amounts[2 * axis] }
    throw invalid(
      `a ${spans.join('×')} window does not fit a ${image[1]}×${image[2]} image. Use a smaller one, or 'same' padding.`,
    )
  })
  return { strides, paddingBefore: axes.map(({ before }) => before), positions: axes.map(({ count }) => count) }
}
