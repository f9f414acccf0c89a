import type { History } from '../../../shared/recording/history.ts'
import type { Path, PathCount } from '../../../shared/recording/paths.ts'
import { formatCount, formatNumber } from '../format.ts'

const MAX_STOPS = 7
const MAX_TELLING_STOPS = 3

/** Empty where there are no shares. */
export function formatShare(share: number): string {
  if (Number.isNaN(share)) return ''
  const percent = 100 * share
  return `${percent === 0 || Math.abs(percent) >= 0.1 ? percent.toFixed(1) : formatNumber(percent, 2)}%`
}

export function formatPathCount({ count, log10Count }: PathCount): string {
  if (count < 1e7) return formatCount(count, 'path')
  if (count < Infinity) return `${formatNumber(count, 4)} paths`
  return `${(10 ** (log10Count % 1)).toFixed(2)}e${Math.floor(log10Count)} paths`
}

/** A few stops of a route that no other route makes all of. A route that only skips stops of others has none. */
function tellingStops(route: readonly number[], others: readonly ReadonlySet<number>[]): number[] {
  const telling: number[] = []
  for (let alike = others; telling.length < MAX_TELLING_STOPS;) {
    const sharing = route.map((value) => alike.filter((other) => other.has(value)))
    const best = sharing.reduce((least, it, at) => (it.length < sharing[least].length ? at : least), 0)
    if (sharing[best].length === alike.length) break
    telling.push(route[best])
    alike = sharing[best]
  }
  return telling
}

/** A reader cannot find `t135` in a large graph by its number alone, so it comes with its scope or its op. */
function landmarkOf(history: History, value: number): string {
  const { scopes, ops, values } = history.recording
  const scope = scopes[ops.scope[values.producer[value]]]?.name
  return history.givenName(value) ?? `${scope ?? history.makerOf(value)} ${history.nameOf(value)}`
}

/** As in `loss → y → x`. Of a long path it keeps the stops that tell it from the others. */
export function describeRoutes(history: History, paths: readonly Path[]): string[] {
  const sets = paths.map(({ values }) => new Set(values.map((value) => history.originalOf(value))))
  const routes = sets.map((stops) => [...stops])
  const texts = routes.map((route, path) => {
    if (route.length <= MAX_STOPS) return route.map((value) => history.nameOf(value)).join(' → ')
    const telling = tellingStops(route, sets.toSpliced(path, 1))
    const stops = route.map((value, at) => {
      if (at === 0 || at === route.length - 1) return history.nameOf(value)
      return telling.includes(value) ? landmarkOf(history, value) : '…'
    })
    return stops
      .filter((stop, at) => stop !== '…' || stops[at - 1] !== '…')
      .join(' → ')
      .replaceAll('→ … →', '…')
  })
  // Paths through the same values part at an op that takes one value twice.
  const keys = routes.map(String)
  return texts.map((text, at) => {
    const twin = paths.find((_, other) => other !== at && keys[other] === keys[at])
    const fork = paths[at].positions.findIndex((position, stop) => position !== twin?.positions[stop])
    return twin === undefined || fork < 0 ? text : `${text} (input ${paths[at].positions[fork] + 1})`
  })
}
