// Detectors read elements, and a parallel tensor has a set of them for each component. So they are shown one component.
import { isHandle } from '../../runtime/handle.ts'
import { statisticsOf } from '../../runtime/native/statistics.ts'
import { Tensor } from '../../runtime/tensor.ts'
import type { Entry } from '../journal.ts'

/** The fields of entries, requests and contributions that lead to no tensor of the pass. */
const OPAQUE_FIELDS = new Set(['op', 'attrs', 'tape', 'device'])

function componentsOf({ contents }: Tensor): readonly Tensor[] | undefined {
  return isHandle(contents) ? contents.components : undefined
}

function isNonFinite(tensor: Tensor): boolean {
  const { nans, infinities } = statisticsOf(tensor)
  return nans + infinities > 0
}

/** Undefined if no op was parallel. In a pass that went wrong it is where that began, since collectives spread a NaN. */
export function componentToExamine(journal: readonly Entry[], isWrong: boolean): number | undefined {
  let hasParallel = false
  for (const entry of journal) {
    if (entry.kind !== undefined || entry.device.spread === undefined) continue
    if (!isWrong) return 0
    hasParallel = true
    const index = entry.outputs
      .flatMap((output) => componentsOf(output)?.findIndex(isNonFinite) ?? [])
      .find((it) => it >= 0)
    if (index !== undefined) return index
  }
  return hasParallel ? 0 : undefined
}

/** Gives a function that copies entries with each parallel tensor replaced by a component, under the tensor's own id. */
export function projectingOnto(index: number): <T>(value: T) => T {
  const copies = new Map<object, unknown>()
  const copyOf = (value: object): unknown => {
    if (Array.isArray(value)) return value.map(project)
    if (value instanceof Tensor) {
      const parts = componentsOf(value)
      if (parts === undefined) return value
      const { dims, dtype, contents, home } = parts[index] ?? parts[0]
      const { id, owner, provenance } = value
      return Object.assign(new Tensor(dims, dtype, contents, home), { id, owner, provenance })
    }
    const fields = Object.entries(value).map(([key, field]) => [key, OPAQUE_FIELDS.has(key) ? field : project(field)])
    const copy = Object.fromEntries(fields)
    if (copy.device?.spread !== undefined) copy.device = copy.outputs[0].home
    return copy
  }
  const project = <T>(value: T): T => {
    if (typeof value !== 'object' || value === null) return value
    if (!copies.has(value)) copies.set(value, copyOf(value))
    return copies.get(value) as T
  }
  return project
}
