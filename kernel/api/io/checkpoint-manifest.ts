// What a checkpoint keeps in its safetensors metadata. Files of every earlier version must stay readable.
import { invalid } from '../../runtime/errors.ts'
import type { RandomStream } from '../../runtime/random.ts'
import type { PlainValue } from './checkpoint-contents.ts'
import { damaged, quote, unsupported } from './failures.ts'
import { isRecord } from './options.ts'

const VERSION_KEY = 'tapescope_checkpoint'
const VERSION = '1'

interface OptimizerState {
  readonly key: string
  readonly kind: string
  readonly slots: readonly string[]
  readonly iterations: number
  readonly learningRate: number
}

export interface Manifest {
  readonly optimizers: readonly OptimizerState[]
  readonly values: ReadonlyMap<string, PlainValue>
  readonly random: RandomStream
}

export function encodeManifest({ optimizers, values, random }: Manifest): Record<string, string> {
  // As text, because JSON would turn a best loss of Infinity into null.
  const spelled = [...values].map(([name, value]) => [name, typeof value, String(value)])
  return {
    [VERSION_KEY]: VERSION,
    optimizers: JSON.stringify(optimizers),
    values: JSON.stringify(spelled),
    random: JSON.stringify(random),
  }
}

function isCount(value: unknown): boolean {
  return Number.isSafeInteger(value) && (value as number) >= 0
}

function isStrings(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string')
}

function isOptimizerState(value: unknown): boolean {
  if (!isRecord(value)) return false
  const { key, kind, slots, iterations, learningRate } = value
  return isStrings([key, kind]) && isStrings(slots) && isCount(iterations) && Number.isFinite(learningRate)
}

function parseEntry<T>(metadata: Readonly<Record<string, string>>, name: string, fits: (value: unknown) => boolean): T {
  let value: unknown
  try {
    value = JSON.parse(metadata[name])
  } catch {
    value = undefined
  }
  if (!fits(value)) throw damaged(`The checkpoint's metadata has no valid "${name}".`)
  return value as T
}

function listOf(fits: (item: unknown) => boolean): (value: unknown) => boolean {
  return (value) => Array.isArray(value) && value.every(fits)
}

export function decodeManifest(metadata: Readonly<Record<string, string>>): Manifest {
  const version = metadata[VERSION_KEY]
  if (version === undefined) {
    throw invalid(
      'This safetensors file is not a checkpoint. Read it with tf.io.readSafetensors, and assign its tensors.',
    )
  }
  if (version !== VERSION) {
    throw unsupported(
      `The checkpoint has format version ${quote(version)}, and this reads ${VERSION}. Update Tapescope.`,
    )
  }
  const spelled = parseEntry<string[][]>(
    metadata,
    'values',
    listOf((item) => isStrings(item) && item.length === 3),
  )
  const revived = (type: string, text: string): PlainValue =>
    type === 'number' ? Number(text) : type === 'boolean' ? text === 'true' : text
  return {
    optimizers: parseEntry(metadata, 'optimizers', listOf(isOptimizerState)),
    values: new Map(spelled.map(([name, type, text]) => [name, revived(type, text)])),
    random: parseEntry(metadata, 'random', (state) => isRecord(state) && isCount(state.key) && isCount(state.stream)),
  }
}
