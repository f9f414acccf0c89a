import { token } from '../../outputs/color-scheme.ts'

type Ramp = Readonly<Record<'light' | 'dark', readonly string[]>>

/** One hue whose lightness changes steadily, so that it reads the same with any kind of colour blindness. */
const GRADIENT_RAMP: Ramp = {
  light: ['#fff4e4', '#fdcb92', '#f08a24', '#b84e00', '#5a2200'],
  dark: ['#2a211c', '#6b3510', '#c9620a', '#ffa54d', '#ffeccf'],
}
/** From blue to yellow, the axis that the common kinds of colour blindness leave alone. */
const DEPTH_RAMP: Ramp = {
  light: ['#2c2a8c', '#2b6fd0', '#1f9e9a', '#8fae2c', '#dc9a00'],
  dark: ['#8d84ff', '#55a2ff', '#3fcfc0', '#b3d64f', '#ffd24a'],
}

function stopsOf(ramp: Ramp, scheme: string): readonly string[] {
  return scheme === 'dark' ? ramp.dark : ramp.light
}

function colourAt(stops: readonly string[], share: number): string {
  const position = Math.max(0, Math.min(1, share)) * (stops.length - 1)
  const below = Math.min(stops.length - 2, Math.floor(position))
  const channel = (stop: number, at: number): number => parseInt(stops[stop].slice(at, at + 2), 16)
  const mixed = [1, 3, 5].map(
    (at) => channel(below, at) + (position - below) * (channel(below + 1, at) - channel(below, at)),
  )
  return `rgb(${mixed.map(Math.round).join(' ')})`
}

export function gradientColour(share: number, scheme: string): string {
  return colourAt(stopsOf(GRADIENT_RAMP, scheme), share)
}

export function gradientLegend(scheme: string): string {
  return `linear-gradient(to right, ${stopsOf(GRADIENT_RAMP, scheme).join(', ')})`
}

export function depthColour(index: number, count: number, scheme: string): string {
  return colourAt(stopsOf(DEPTH_RAMP, scheme), count > 1 ? index / (count - 1) : 0.25)
}

export function depthLegend(scheme: string): string {
  return `linear-gradient(to right, ${stopsOf(DEPTH_RAMP, scheme).join(', ')})`
}

/** Red, which marks NaN elsewhere, would be lost among the oranges. */
export function nonFiniteColour(): string {
  return token('--syntax-keyword')
}
