import type { DType } from '../../../shared/dtype.ts'
import { formatNumber } from '../format.ts'

/** The shortest decimal that reads back as this very element. Halves read back through float32. */
export function formatExactly(element: number | bigint, dtype: DType): string {
  if (dtype === 'bool') return String(element !== 0)
  if (typeof element === 'bigint' || element === 0 || !Number.isFinite(element)) return formatNumber(element)
  if (dtype === 'float64' || dtype === 'int32') return String(element)
  for (let digits = 1; digits < 9; digits++) {
    const rounded = Number(element.toPrecision(digits))
    if (Math.fround(rounded) === element) return String(rounded)
  }
  return String(Number(element.toPrecision(9)))
}
