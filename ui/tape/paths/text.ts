import type { History } from '../../../shared/recording/history.ts'
import type { Path, PathCount } from '../../../shared/recording/paths.ts'
import { formatCount, formatNumber } from '../format.ts'

const MAX_STOPS = 7
const MAX_TELLING_STOPS = 2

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

/** As in `loss → y → x`. Of a long path it keeps the stops that few of the other paths make. */
export function describeRoutes(history: History, paths: readonly Path[]): string[] {
  const routes = paths.map(({ values }) => [...new Set(values.map((value) => history.originalOf(value)))])
  // A reader cannot find `t135` in a large graph by its number alone.
  const withMaker = (value: number): string =>
    history.givenName(value) ?? `${history.makerOf(value)} ${history.nameOf(value)}`
  const visits = new Map<number, number>()
  for (const value of routes.flat()) visits.set(value, (visits.get(value) ?? 0) + 1)
  const texts = routes.map((route) => {
    const rare = route.filter((value) => visits.get(value)! < routes.length)
    const telling = rare.sort((a, b) => visits.get(a)! - visits.get(b)!).slice(0, MAX_TELLING_STOPS)
    const kept = new Set(route.length <= MAX_STOPS ? route : [route[0], ...telling, route.at(-1)])
    const stops = route.flatMap((value, at) => {
      if (kept.has(value))
        return [route.length > MAX_STOPS && telling.includes(value) ? withMaker(value) : history.nameOf(value)]
      return kept.has(route[at - 1]) ? ['…'] : []
    })
    return stops.join(' → ')
  })
  // Paths through the same values part at an op that takes one value twice.
  const keys = routes.map(String)
  return texts.map((text, at) => {
    const twin = paths.find((_, other) => other !== at && keys[other] === keys[at])
    const fork = paths[at].positions.findIndex((position, stop) => position !== twin?.positions[stop])
    return twin === undefined || fork < 0 ? text : `${text} (input ${paths[at].positions[fork] + 1})`
  })
}
