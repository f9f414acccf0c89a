import type { History } from '../../../shared/recording/history.ts'
import type { Lighting } from '../../../shared/recording/lighting.ts'
import type { SummaryCache } from '../state/summaries.ts'
import type { Colouring } from './colouring.ts'
import type { FoldedGraph } from './folding/folded-graph.ts'
import type { Span } from './gradient-scale.ts'
import type { Box, Layout } from './layout/layout.ts'
import type { Pen } from './svg-pen.ts'

const TOKENS = {
  surface: '--surface',
  mutedSurface: '--surface-muted',
  border: '--border',
  strongBorder: '--border-strong',
  text: '--text',
  mutedText: '--text-muted',
  faintText: '--text-faint',
  accent: '--accent',
  softAccent: '--accent-soft',
  value: '--value',
  gradient: '--gradient',
  gradientText: '--gradient-text',
  softGradient: '--gradient-soft',
  danger: '--danger',
  softDanger: '--danger-soft',
  warning: '--warning',
  group: '--syntax-literal',
  uiFont: '--font-ui',
  monoFont: '--font-mono',
} as const

export type Palette = Readonly<Record<keyof typeof TOKENS, string>>

/** A canvas cannot use CSS variables, so it reads the theme's. */
export function readPalette(element: Element): Palette {
  const style = getComputedStyle(element)
  const entries = Object.entries(TOKENS).map(([name, token]) => [name, style.getPropertyValue(token).trim()])
  return Object.fromEntries(entries) as Palette
}

/** Calls `listener` when the theme changes or a font arrives. Gives a function that stops it. */
export function watchAppearance(listener: () => void): () => void {
  const scheme = matchMedia('(prefers-color-scheme: dark)')
  const observer = new MutationObserver(listener)
  observer.observe(document.documentElement, { attributeFilter: ['data-theme'] })
  scheme.addEventListener('change', listener)
  document.fonts.addEventListener('loadingdone', listener)
  return () => {
    observer.disconnect()
    scheme.removeEventListener('change', listener)
    document.fonts.removeEventListener('loadingdone', listener)
  }
}

/** What the graph shows. */
export interface Scene {
  readonly history: History
  readonly summaries: SummaryCache
  /** The nodes and edges that are drawn. Those of `history.graph` have other numbers. */
  readonly graph: FoldedGraph
  /** Scenes with the same one show the same code, however it is folded. */
  readonly signature: string
  readonly layout: Layout
  readonly time: number
  /** The node that shows or hides the selected value, or NONE. */
  readonly selected: number
  readonly selectedValue: number
  /** What the widths of gradient edges stand for. */
  readonly span: Span | undefined
  readonly colouring: Colouring | undefined
  /** The paths to a source, if they are lit. All else is then grey. */
  readonly lighting?: Lighting
  /** The nodes that findings blame. */
  readonly flagged?: readonly number[]
}

/** One painting of a scene. The context takes the graph's units, counted from the top left of `view`. */
export interface Frame extends Scene {
  readonly context: Pen
  readonly palette: Palette
  readonly view: Box
  readonly scale: number
  readonly hovered: number
}

/** Parts that have yet to happen in a replay are drawn this faintly. */
export const AHEAD_ALPHA = 0.3

/** Whether paths are lit, and a node or an edge is on none of them. */
export function isGreyed({ lighting }: Scene, kind: 'nodes' | 'edges', index: number): boolean {
  return lighting?.[kind][index] === 0
}
