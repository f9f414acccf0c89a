// Finds the tensors that the notebook's variables keep alive. It runs none of the user's code: no getter, iterator or
// proxy trap, and it builds no layer.
import { types } from 'node:util'
import type { ExternalDevice, LiveTensor, LiveTensors } from '../../shared/breakpoints/messages.ts'
import { Layer } from '../api/layers/layer.ts'
import { Sequential } from '../api/layers/sequential.ts'
import { Optimizer } from '../api/train/optimizer.ts'
import { ForwardAccumulator } from '../autodiff/accumulator.ts'
import { GradientTape } from '../autodiff/tape.ts'
import { knownDevices } from '../runtime/device-list.ts'
import { isHandle } from '../runtime/handle.ts'
import { Tensor } from '../runtime/tensor.ts'

const MAX_ROWS = 1000
/** How many members are looked at in all, and in one container, so that a data set cannot hold up the kernel. */
const MAX_MEMBERS = 200_000
const MAX_MEMBERS_OF_ONE = 20_000
const MAX_PATH_LENGTH = 200

type Member = readonly [step: string, value: unknown]

/** Like `instanceof`, which would run the trap of a proxy among the prototypes. */
function isA<T>(value: object, type: { readonly prototype: T }): value is T & object {
  let next: object | null = value
  while (next !== null && next !== type.prototype && !types.isProxy(next)) next = Reflect.getPrototypeOf(next)
  return next === type.prototype && value !== next
}

function dataAt(container: object, key: PropertyKey): unknown {
  return Reflect.getOwnPropertyDescriptor(container, key)?.value
}

function stepTo(key: string): string {
  return /^[\p{L}_$][\p{L}\p{N}_$]*$/u.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`
}

function* itemsOf(array: readonly unknown[]): Generator<Member> {
  const holdsObject = (index: number): boolean => typeof (dataAt(array, index) ?? {}) === 'object'
  // A long array that starts and ends with numbers or text is data.
  if (array.length > 64 && !holdsObject(0) && !holdsObject(array.length - 1)) return
  for (let index = 0; index < array.length; index++) yield [`[${index}]`, dataAt(array, index)]
}

function* membersOf(container: object): Generator<Member> {
  if (Array.isArray(container)) return yield* itemsOf(container)
  let index = 0
  if (types.isMap(container)) {
    for (const [key, value] of Map.prototype.entries.call(container)) {
      const isPlainKey = typeof key === 'string' || typeof key === 'number'
      yield [isPlainKey ? `.get(${JSON.stringify(key)})` : `.values()[${index}]`, value]
      yield [`.keys()[${index++}]`, key]
    }
  } else if (types.isSet(container)) {
    for (const value of Set.prototype.values.call(container)) yield [`.values()[${index++}]`, value]
  } else if (isA(container, Optimizer)) {
    for (const { name, tensor } of container.slots.save()) yield [stepTo(name), tensor]
    return
  } else if (isA(container, Sequential)) {
    for (const [key, value] of Sequential.heldBy(container)) yield [stepTo(key), value]
  }
  if (isA(container, Layer)) for (const [key, value] of Layer.weightsAddedTo(container)) yield [stepTo(key), value]
  for (const key of Reflect.ownKeys(container)) if (typeof key === 'string') yield [stepTo(key), dataAt(container, key)]
}

function isWorthOpening(value: unknown): value is object {
  if (typeof value !== 'object' || value === null || types.isProxy(value) || ArrayBuffer.isView(value)) return false
  return value !== globalThis && !isA(value, GradientTape) && !isA(value, ForwardAccumulator)
}

/** Breadth first, so that a tensor is listed once, under its shortest path. */
function search(scope: Iterable<Member>): { found: [string, Tensor][]; isPartial: boolean } {
  const found: [string, Tensor][] = []
  const paths = new Map<object, string>()
  const reach = (path: string, value: unknown): void => {
    if (isWorthOpening(value) && !paths.has(value)) paths.set(value, path)
  }
  for (const [name, value] of scope) reach(name, value)
  let [membersLeft, isPartial] = [MAX_MEMBERS, false]
  for (const [value, path] of paths) {
    if (isA(value, Tensor)) {
      found.push([path, value])
      continue
    }
    const shown = path.length > MAX_PATH_LENGTH ? `${path.slice(0, MAX_PATH_LENGTH)}…` : path
    const stopAt = Math.max(0, membersLeft - MAX_MEMBERS_OF_ONE)
    try {
      for (const [step, member] of membersOf(value)) {
        if (membersLeft === stopAt) isPartial = true
        if (membersLeft === stopAt) break
        membersLeft--
        reach(shown + step, member)
      }
    } catch {
      // A module that has not finished loading, or an object that only borrows a layer's prototype.
    }
  }
  return { found, isPartial }
}

export function liveTensorsIn(scope: Iterable<Member>): Tensor[] {
  return search(scope).found.map(([, tensor]) => tensor)
}

function externalDevices(): ExternalDevice[] {
  return knownDevices()
    .map((device) => ({ device: device.name, bytesInUse: device.bytesInUse?.(), health: device.health?.() }))
    .filter(({ bytesInUse, health }) => health !== undefined || Boolean(bytesInUse))
}

export function listLiveTensors(scope: Iterable<Member>): LiveTensors {
  const { found, isPartial } = search(scope)
  const holders = new Map<object, string>()
  const counted = new Set<object>()
  const bytesByDevice = new Map<string, number>()
  const rows = found.map(([path, tensor]): LiveTensor => {
    const { id, dtype, dims, contents, home, owner } = tensor
    const sharesWith = holders.get(contents)
    if (sharesWith === undefined) {
      holders.set(contents, path)
      // A parallel tensor's memory is on its components, which an unpacked tensor shares.
      for (const part of (isHandle(contents) && contents.components) || [tensor]) {
        if (counted.has(part.contents)) continue
        counted.add(part.contents)
        bytesByDevice.set(part.home.name, (bytesByDevice.get(part.home.name) ?? 0) + part.contents.byteLength)
      }
    }
    const kind = owner !== tensor ? 'tensor' : owner.trainable ? 'variable' : 'frozen variable'
    return { path, tensor: id, kind, dtype, shape: dims, device: home.name, bytes: contents.byteLength, sharesWith }
  })
  const largest = new Set(rows.toSorted((a, b) => b.bytes - a.bytes).slice(0, MAX_ROWS))
  return {
    rows: rows.filter((row) => largest.has(row)),
    count: rows.length,
    bytesByDevice: [...bytesByDevice].map(([device, bytes]) => ({ device, bytes })),
    engines: externalDevices(),
    isPartial,
  }
}
