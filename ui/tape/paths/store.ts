import { useMemo } from 'react'
import { create, type StoreApi, type UseBoundStore } from 'zustand'
import { NONE } from '../../../shared/recording/format.ts'
import type { History } from '../../../shared/recording/history.ts'
import { type Lighting, lightOnePath, lightPaths } from '../../../shared/recording/lighting.ts'
import type { Path } from '../../../shared/recording/paths.ts'
import { targetName } from '../inspector/tex.ts'
import { useTape } from '../state/store.ts'

interface PathsState {
  /** The source that the user picked, by `identityOf`, so that a variable stays picked from step to step. */
  readonly picked: number | undefined
  /** One path that is lit alone. */
  readonly singled: { readonly history: History; readonly source: number; readonly path: Path } | undefined
}

export const usePaths: UseBoundStore<StoreApi<PathsState>> = create<PathsState>(() => ({
  picked: undefined,
  singled: undefined,
}))

// A new kernel gives its tensors the same ids again.
useTape.subscribe(({ shown }, before) => {
  if (shown === undefined && before.shown !== undefined) usePaths.setState({ picked: undefined, singled: undefined })
})

function identityOf({ recording: { values } }: History, value: number): number {
  return values.variable[value] === NONE ? values.tensor[value] : -1 - values.variable[value]
}

/** The value that is drawn for this one. A variable may have held several. */
function drawnValue(history: History, identity: number): number {
  return history.graph.values.find((value) => identityOf(history, value) === identity) ?? NONE
}

/** The values that the pass was asked about. */
export function sourcesOf(history: History): number[] {
  const drawn = history.pass?.sources.map((source) =>
    history.graph.nodeOf[source] === NONE ? drawnValue(history, identityOf(history, source)) : source,
  )
  return [...new Set(drawn)].filter((value) => value !== NONE)
}

/** Lights the paths to a value and lists them, whatever is selected afterwards. NONE ends that. */
export function pickSource(history: History, value: number): void {
  usePaths.setState({ picked: value === NONE ? undefined : identityOf(history, value), singled: undefined })
  if (value !== NONE) useTape.setState(({ hold }) => ({ hold: hold ?? 'looking' }))
}

/** Whether a value is one that the pass was asked about, or got a gradient on the way to one. */
export function canBeSource(history: History, value: number): boolean {
  const isDrawn = history.graph.values[history.graph.nodeOf[value]] === value
  return isDrawn && history.gradientOf(value).status !== 'none'
}

/** The source that the user picked, or NONE. */
export function usePicked(history: History): number {
  const picked = usePaths((state) => state.picked)
  return useMemo(() => {
    const value = picked === undefined ? NONE : drawnValue(history, picked)
    return value !== NONE && canBeSource(history, value) ? value : NONE
  }, [history, picked])
}

/** The source whose paths are lit: the picked one, or else the selected value if the pass was asked about it. */
export function useLitSource(history: History): number {
  const picked = usePicked(history)
  const sources = useMemo(() => new Set(sourcesOf(history)), [history])
  const selected = useTape((state) => (state.time === Infinity && sources.has(state.selected) ? state.selected : NONE))
  return picked === NONE ? selected : picked
}

const latestLighting = new WeakMap<History, { source: number; lighting: Lighting }>()

export function lightingOf(history: History, source: number): Lighting {
  if (latestLighting.get(history)?.source !== source) {
    latestLighting.set(history, { source, lighting: lightPaths(history, source, targetName(history)) })
  }
  return latestLighting.get(history)!.lighting
}

/** What the graph is to light, or undefined if it is to grey nothing. */
export function useLighting(history: History): Lighting | undefined {
  const source = useLitSource(history)
  const path = usePaths(({ singled }) =>
    singled?.history === history && singled.source === source ? singled.path : undefined,
  )
  return useMemo(() => {
    if (source === NONE) return undefined
    const all = lightingOf(history, source)
    return path === undefined ? all : lightOnePath(history, all, path)
  }, [history, source, path])
}
