import { type Context, createContext } from 'react'
import type { SliderMove } from '../../shared/notebook/slider-display.ts'

/** Sends a move to the kernel, and says whether it could. A page with no kernel provides none. */
export const SliderMoves: Context<((move: SliderMove) => boolean) | undefined> = createContext<
  ((move: SliderMove) => boolean) | undefined
>(undefined)
