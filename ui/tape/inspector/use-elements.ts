import { useEffect, useState } from 'react'
import { NONE } from '../../../shared/recording/format.ts'
import type { ElementWindow, ResponseTo, TapeRequest } from '../../../shared/recording/messages.ts'
import { type Shape, sizeOf } from '../../../shared/shape.ts'
import { ask, reasonOf } from '../state/source.ts'
import type { Shown } from '../state/store.ts'

/** The answer to a request, or why there is none. Undefined while it loads, and for no request. */
export function useAnswer<Request extends TapeRequest>(
  { source }: Shown,
  request: Request | undefined,
): ResponseTo<Request> | string | undefined {
  const key = JSON.stringify(request ?? null)
  const [loaded, setLoaded] = useState<{ key: string; result: ResponseTo<Request> | string }>()
  useEffect(() => {
    const asked = JSON.parse(key) as Request | null
    if (asked === null) return
    let isCurrent = true
    void ask(source, asked)
      .catch(reasonOf)
      .then((result) => isCurrent && setLoaded({ key, result }))
    return () => void (isCurrent = false)
  }, [source, key])
  return loaded?.key === key ? loaded.result : undefined
}

/** A block of a value's elements, or why there is none. Undefined while it loads, and for NONE. */
export function useWindow(
  shown: Shown,
  value: number,
  start: readonly number[],
  rows: number,
  columns: number,
): ElementWindow | string | undefined {
  const request = { type: 'window' as const, recording: shown.info.id, value, start: [...start], rows, columns }
  const answer = useAnswer(shown, value === NONE ? undefined : request)
  return typeof answer === 'object' ? answer.window : answer
}

/** The element of an operand that broadcasting pairs with the element `index` of the result. */
export function broadcastIndex(index: readonly number[], shape: Shape): number[] {
  return shape.map((size, axis) => (size === 1 ? 0 : (index[index.length - shape.length + axis] ?? 0)))
}

/** One element of a value, which is broadcast to the shape that `index` belongs to. */
export function useElement(shown: Shown, value: number, index: readonly number[]): number | undefined {
  const shape = value === NONE ? [0] : shown.history.shapeOf(value)
  const window = useWindow(shown, sizeOf(shape) > 1 ? value : NONE, broadcastIndex(index, shape), 1, 1)
  if (sizeOf(shape) === 1) return shown.summaries.get(value)?.first
  return typeof window === 'object' ? Number(window.elements[0]) : undefined
}
