import { type ComponentType, type Context, createContext } from 'react'
import type { History } from '../../shared/recording/history.ts'

/** The parts of the panel that need a running notebook. A page that has one provides them. */
export interface LiveParts {
  readonly Variables: ComponentType
  readonly BreakHere: ComponentType<{ history: History; value: number }>
}

export const LivePartsContext: Context<LiveParts | undefined> = createContext<LiveParts | undefined>(undefined)
