import { create, type StoreApi, type UseBoundStore } from 'zustand'
import type { Shape } from '../../../shared/shape.ts'

/** The pick outlasts the selection, so that one element can be followed from op to op. */
const usePick: UseBoundStore<StoreApi<{ index: number[] }>> = create(() => ({
  index: [] as number[],
}))

export function pickElement(index: number[]): void {
  usePick.setState({ index })
}

/** The picked element if a tensor of this shape has it, and otherwise its first. */
export function usePickedElement(shape: Shape): number[] {
  const picked = usePick((state) => state.index)
  const isValid = picked.length === shape.length && picked.every((index, axis) => index < shape[axis])
  return isValid ? picked : shape.map(() => 0)
}
