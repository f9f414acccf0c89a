import { useEffect, useState } from 'react'
import { NONE } from '../../../shared/recording/format.ts'
import type { ElementWindow } from '../../../shared/recording/messages.ts'
import { type Shape, sizeOf } from '../../../shared/shape.ts'
import { ask, reasonOf } from '../state/source.ts'
import type { Shown } from '../state/store.ts'

/** A block of a value's elements, or why there is none. Undefined while it loads, and for NONE. */
export function useWindow(
  { source, info }: Shown,
  value: number,
  start: readonly number[],
  rows: number,
  columns: number,
): ElementWindow | string | undefined {
  const key = JSON.stringify({ recording: info.id, value, start, rows, columns })
  const [loaded, setLoaded] = useState<{ key: string; result: ElementWindow | string }>()
  useEffect(() => {
    if (value === NONE) return
    let isCurrent = true
    const block = JSON.parse(key) as {
      recording: number
      value: number
      start: number[]
      rows: number
      columns: number
    }
    void ask(source, { type: 'window', ...block })
      .then(({ window }) => window, reasonOf)
      .then((result) => isCurrent && setLoaded({ key, result }))
    return () => void (isCurrent = false)
  }, [source, key, value])
  return loaded?.key === key ? loaded.result : undefined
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
