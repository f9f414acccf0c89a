import { broadcastShapes, sizeOf, stridesOf } from '../shape.ts'
import { READERS, type TensorBytes } from './elements.ts'
import type { TapeResponse } from './messages.ts'

/** Only this many places are looked at, so that a broadcast cannot make the question a slow one. */
const MAX_PLACES = 1 << 22

/** Counts the places at which two tensors, broadcast together, are equal. */
export function answerAboutTies(a: TensorBytes | undefined, b: TensorBytes | undefined): TapeResponse {
  const shape = a && b && broadcastShapes(a.shape, b.shape)
  if (!a || !b || !shape) return { type: 'unavailable', message: 'These elements are not kept, or do not pair up.' }
  const strides = stridesOf(shape)
  const readerOf = ({ dtype, shape: own, bytes }: TensorBytes): ((place: number) => number | bigint) => {
    const [lead, ownStrides] = [shape.length - own.length, stridesOf(own)]
    const indexOn = (axis: number, place: number): number => Math.floor(place / strides[lead + axis]) % own[axis]
    return (place) =>
      READERS[dtype](
        bytes,
        ownStrides.reduce((at, stride, axis) => at + stride * indexOn(axis, place), 0),
      )
  }
  const [first, second] = [readerOf(a), readerOf(b)]
  let count = 0
  for (let place = Math.min(MAX_PLACES, sizeOf(shape)) - 1; place >= 0; place--)
    if (first(place) === second(place)) count++
  return { type: 'ties', count }
}
