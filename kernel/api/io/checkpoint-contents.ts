import { describeValue, invalid } from '../../runtime/errors.ts'
import { Tensor } from '../../runtime/tensor.ts'
import { Variable } from '../../runtime/variable.ts'
import { Layer } from '../layers/layer.ts'
import { Optimizer } from '../train/optimizer.ts'
import { quote } from './failures.ts'
import { isRecord } from './options.ts'

/** What a checkpoint holds besides tensors, such as the number of the epoch. */
export type PlainValue = number | string | boolean

/** The things that a user named, each under the path that leads to it. Paths are the same in every run. */
export interface Contents {
  /** A variable that can be reached in several ways has the first path. */
  readonly variables: Map<string, Variable>
  readonly optimizers: Map<string, Optimizer>
  readonly values: Map<string, PlainValue>
}

export function isPlainValue(value: unknown): value is PlainValue {
  return typeof value === 'number' || typeof value === 'string' || typeof value === 'boolean'
}

function childrenOf(holder: object): [string, unknown][] {
  if (holder instanceof Layer) return holder.parts()
  if (holder instanceof Map || holder instanceof Set) {
    const entries: [unknown, unknown][] = holder instanceof Map ? [...holder] : [...[...holder].entries()]
    return entries.map(([key, value], index) => [isPlainValue(key) ? String(key) : String(index), value])
  }
  return ArrayBuffer.isView(holder) ? [] : Object.entries(holder)
}

/** In the order of their keys, so that the first path to a shared variable does not depend on how they were written. */
function sorted(children: [string, unknown][]): [string, unknown][] {
  return children.sort(([a], [b]) => Number(a > b) - Number(a < b))
}

export function findContents(named: unknown): Contents {
  if (!isRecord(named) || Object.keys(named).length === 0) {
    throw invalid(`It takes an object that names things, as { model, optimizer }, but got ${describeValue(named)}.`)
  }
  const contents: Contents = { variables: new Map(), optimizers: new Map(), values: new Map() }
  const holdsState = new Map<object, boolean>()

  /** Says whether there is anything to save at or under `path`. An instance of a class may also hold constants. */
  function visit(value: unknown, path: string, isInInstance: boolean): boolean {
    if (typeof value !== 'object' || value === null) return false
    if (holdsState.has(value)) return holdsState.get(value)!
    if (value instanceof Variable || value instanceof Optimizer) {
      if (contents.variables.has(path) || contents.optimizers.has(path)) {
        throw invalid(`Two things would have the key ${quote(path, 200)}. Rename one.`)
      }
      if (value instanceof Variable) contents.variables.set(path, value)
      else contents.optimizers.set(path, value)
      holdsState.set(value, true)
      return true
    }
    if (value instanceof Tensor) {
      if (isInInstance) return false
      throw invalid(
        `${quote(path, 200)} is a tensor, which cannot be assigned. Make it with tf.variable and change it with ` +
          'assign, or use tf.io.writeSafetensors and readSafetensors.',
      )
    }
    if (value instanceof Layer) value.requireWeights('A checkpoint')
    holdsState.set(value, value instanceof Layer)
    const isInstance = isInInstance || !(isRecord(value) || Array.isArray(value) || value instanceof Map)
    for (const [key, child] of sorted(childrenOf(value))) {
      if (visit(child, `${path}/${key}`, isInstance)) holdsState.set(value, true)
    }
    return holdsState.get(value)!
  }

  for (const [name, value] of sorted(Object.entries(named))) {
    if (isPlainValue(value)) contents.values.set(name, value)
    else if (!visit(value, name, false)) {
      throw invalid(`${quote(name)} is ${describeValue(value)}, with no variable, layer or optimizer in it.`)
    }
  }
  return contents
}
