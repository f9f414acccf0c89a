import { formatShape, sameShape } from '../../../shared/shape.ts'
import { badState, invalid } from '../../runtime/errors.ts'
import type { Operand } from '../../runtime/native/launch.ts'
import { onDevice } from '../../runtime/placement.ts'
import { randomState, restoreRandomState } from '../../runtime/random.ts'
import { type Tensor, typeOf } from '../../runtime/tensor.ts'
import type { Variable } from '../../runtime/variable.ts'
import { type Contents, findContents, type PlainValue } from './checkpoint-contents.ts'
import { decodeManifest, encodeManifest, type Manifest } from './checkpoint-manifest.ts'
import { quote } from './failures.ts'
import { type FilePath, readBytes, withPath, writeBytes } from './file-system.ts'
import { hasSlots, restoreOptimizer, slotNamesOf, slotsOf } from './optimizer-state.ts'
import { decodeSafetensors, encodeSafetensors } from './safetensors.ts'
import { readOut, toTensor } from './tensors.ts'

const MAX_MISMATCHES_SHOWN = 20

function slotKey(optimizerKey: string, variableKey: string, slot: string): string {
  return `${optimizerKey}/${variableKey}/${slot}`
}

function encodeCheckpoint({ variables, optimizers, values }: Contents): Uint8Array {
  const arrays = new Map<string, Operand>([...variables].map(([key, variable]) => [key, readOut(variable, key)]))
  for (const [optimizerKey, optimizer] of optimizers) {
    const before = arrays.size
    for (const [variableKey, variable] of variables) {
      slotsOf(optimizer, variable)?.forEach((slot, index) => {
        const key = slotKey(optimizerKey, variableKey, slotNamesOf(optimizer)[index])
        if (arrays.has(key)) throw invalid(`Two things would have the key ${quote(key, 200)}. Rename one.`)
        arrays.set(key, slot)
      })
    }
    if (arrays.size === before && hasSlots(optimizer)) {
      throw invalid(`Save ${quote(optimizerKey)} together with the variables that it trains, as { model, optimizer }.`)
    }
  }
  const states = [...optimizers].map(([key, optimizer]) => {
    const { iterations, learningRate } = optimizer
    return { key, kind: optimizer.constructor.name, slots: [...slotNamesOf(optimizer)], iterations, learningRate }
  })
  return encodeSafetensors({ arrays, metadata: encodeManifest({ optimizers: states, values, random: randomState() }) })
}

/** Compares a file with the things to load, and gathers the changes that loading would make. */
class Restoration {
  readonly mismatches: string[] = []
  readonly changes: (() => void)[] = []
  readonly #unread: Map<string, Operand>
  readonly #manifest: Manifest
  readonly #contents: Contents

  constructor(arrays: ReadonlyMap<string, Operand>, manifest: Manifest, contents: Contents) {
    this.#unread = new Map(arrays)
    this.#manifest = manifest
    this.#contents = contents
  }

  /** `names` are those that the user gave. What the file has under other names is not wanted, and so no mismatch. */
  compare(names: readonly string[]): void {
    const { variables, optimizers, values } = this.#contents
    for (const [key, variable] of variables) {
      const value = this.#take(key, variable)
      if (value !== undefined) this.changes.push(() => variable.assign(value))
    }
    for (const key of optimizers.keys()) this.#compareOptimizer(key)
    for (const key of values.keys()) if (!this.#manifest.values.has(key)) this.#note(key, 'is not in the file')

    const isUnder = (key: string, name: string): boolean => key === name || key.startsWith(`${name}/`)
    const savedOptimizers = this.#manifest.optimizers.map(({ key }) => key)
    const leftOver = [
      ...[...this.#unread.keys()].filter((key) => !savedOptimizers.some((owner) => isUnder(key, owner))),
      ...savedOptimizers.filter((key) => !optimizers.has(key)),
    ]
    for (const key of leftOver) {
      if (names.some((name) => isUnder(key, name))) this.#note(key, 'is in the file, but has nothing to load into')
    }
  }

  #note(key: string, fault: string): undefined {
    this.mismatches.push(`${quote(key, 200)} ${fault}`)
  }

  #take(key: string, like: Variable): Tensor | undefined {
    const array = this.#unread.get(key)
    if (array === undefined) return this.#note(key, 'is not in the file')
    this.#unread.delete(key)
    if (array.dtype === like.dtype && sameShape(array.dims, like.dims))
      return onDevice(like.home, () => toTensor(array))
    return this.#note(key, `is ${array.dtype}${formatShape(array.dims)} in the file, but ${typeOf(like)} here`)
  }

  #compareOptimizer(key: string): void {
    const optimizer = this.#contents.optimizers.get(key)!
    const saved = this.#manifest.optimizers.find((state) => state.key === key)
    if (saved === undefined) return this.#note(key, 'is not in the file')
    const slotNames = slotNamesOf(optimizer)
    const [kindThere, kindHere] = [
      `${saved.kind}(${saved.slots.join()})`,
      `${optimizer.constructor.name}(${slotNames.join()})`,
    ]
    if (kindThere !== kindHere)
      return this.#note(key, `is ${quote(kindThere)} in the file, but ${quote(kindHere)} here`)

    const slots = new Map<Variable, Tensor[] | undefined>()
    for (const [variableKey, variable] of this.#contents.variables) {
      const keys = slotNames.map((slot) => slotKey(key, variableKey, slot))
      const wasTrained = keys.some((each) => this.#unread.has(each))
      slots.set(variable, wasTrained ? keys.map((each) => this.#take(each, variable)!) : undefined)
    }
    const orphan = [...this.#unread.keys()].find((each) => each.startsWith(`${key}/`))
    if (orphan !== undefined) this.#note(orphan, "is an optimizer's state for a variable that is not being loaded")
    this.changes.push(() => restoreOptimizer(optimizer, saved, slots))
  }
}

/**
 * Saves models, layers, variables and optimizers, and arrays and objects of them, in one safetensors file. Numbers,
 * strings and booleans may go beside them. A failed write leaves the old file whole.
 *
 * ```ts
 * await tf.io.saveCheckpoint('run.safetensors', { model, optimizer, epoch })
 * ```
 */
export function saveCheckpoint(path: FilePath, contents: Readonly<Record<string, object | PlainValue>>): Promise<void> {
  return withPath('saveCheckpoint', path, (url) => writeBytes(url, encodeCheckpoint(findContents(contents))))
}

/**
 * Loads a checkpoint into things with the names and shapes that were saved: all of them or, on any mismatch, none.
 * Loading an optimizer also restores the random state, so that training goes on exactly as it would have.
 *
 * ```ts
 * const { epoch } = await tf.io.loadCheckpoint('run.safetensors', { model, optimizer })
 * ```
 * @returns The numbers, strings and booleans that were saved.
 */
export function loadCheckpoint<Values extends Record<string, PlainValue> = Record<string, PlainValue>>(
  path: FilePath,
  contents: Readonly<Record<string, object | PlainValue>>,
): Promise<Values> {
  return withPath('loadCheckpoint', path, async (url) => {
    const wanted = findContents(contents)
    const { arrays, metadata } = decodeSafetensors(await readBytes(url))
    const manifest = decodeManifest(metadata)
    const restoration = new Restoration(arrays, manifest, wanted)
    restoration.compare(Object.keys(contents))
    const { mismatches, changes } = restoration
    if (mismatches.length > 0) {
      const keys = [...arrays.keys(), ...manifest.optimizers.map(({ key }) => key), ...manifest.values.keys()]
      const names = [...new Set(keys.map((key) => quote(key.split('/')[0])))].slice(0, MAX_MISMATCHES_SHOWN)
      const more = mismatches.length - MAX_MISMATCHES_SHOWN
      const lines = [...mismatches.slice(0, MAX_MISMATCHES_SHOWN), ...(more > 0 ? [`and ${more} more`] : [])]
      throw badState(
        `The checkpoint of ${names.join(', ')} does not fit, so nothing was loaded:\n  ${lines.join('\n  ')}`,
      )
    }
    for (const change of changes) change()
    if (wanted.optimizers.size > 0) restoreRandomState(manifest.random)
    return Object.fromEntries(manifest.values) as Values
  })
}
