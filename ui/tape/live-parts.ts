import { type ComponentType, type Context, createContext, type ReactNode } from 'react'
import type { LiveTensors } from '../../shared/breakpoints/messages.ts'
import type { History } from '../../shared/recording/history.ts'

/** The parts of the panel that need a running notebook. A page that has one provides them. */
export interface LiveParts {
  readonly Variables: ComponentType
  /** Renders its child with what the notebook holds now, and the health of its workers. */
  readonly WithTensors: ComponentType<{ children: (tensors: LiveTensors | undefined) => ReactNode }>
  readonly BreakHere: ComponentType<{ history: History; value: number }>
  /** Stands where nothing has been recorded yet, and may show something else than its child. */
  readonly Beginning: ComponentType<{ children: ReactNode }>
}

export const LivePartsContext: Context<LiveParts | undefined> = createContext<LiveParts | undefined>(undefined)
