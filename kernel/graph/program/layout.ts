/** Writes lowered launches as the numbers that `native/core/program.h` reads, with a place for every operand. */
import { BYTES_PER_ELEMENT, type DType, DTYPES } from '../../../shared/dtype.ts'
import type { Storage } from '../../runtime/storage.ts'
import type { Lowered } from './lowering.ts'
import { planMemory } from './memory.ts'

/** The first two buffers of every call. */
export const ARENA = 0
const POOL = 1

/** Smaller constants are copied into one buffer, because each buffer costs a call into V8. */
const MAX_POOLED_BYTES = 512

interface Place {
  readonly buffer: number
  offset: number
}

export interface Layout {
  readonly code: Float64Array
  /** Where each launch's parameters start in the code. */
  readonly parametersAt: readonly number[]
  /** The constants. The other places are filled at each call. */
  readonly buffers: readonly (Storage | undefined)[]
  readonly arenaBytes: number
  /** The results that launches write. Each call gets new ones, because tensors never change. */
  readonly fresh: readonly { readonly buffer: number; readonly dtype: DType; readonly length: number }[]
  /** The buffer of an input or a result. */
  bufferOf(storage: Storage): number
}

export function layOut({ launches, preparations, results }: Lowered): Layout {
  const written = new Set(launches.flatMap(({ outputs }) => outputs.map(({ storage }) => storage)))
  const buffers: (Storage | undefined)[] = [undefined, undefined]
  const places = new Map<Storage, Place>()
  const addBuffer = (key: Storage, storage?: Storage): Place => {
    const place = { buffer: buffers.push(storage) - 1, offset: 0 }
    places.set(key, place)
    return place
  }
  for (const step of preparations) if (step.kind === 'input') for (const storage of step.storages) addBuffer(storage)
  const fresh: Layout['fresh'][number][] = []
  for (const { dtype, storage } of results) {
    if (places.has(storage)) continue
    if (ArrayBuffer.isView(storage)) addBuffer(storage, storage)
    else fresh.push({ buffer: addBuffer(storage).buffer, dtype, length: (storage as Storage).length })
  }

  const temporaries = new Map<Place, { bytes: number; first: number; last: number }>()
  const pooled: Storage[] = []
  let poolBytes = 0
  launches.forEach(({ inputs, outputs }, at) => {
    for (const { dtype, storage } of [...inputs, ...outputs]) {
      const bytes = storage.length * BYTES_PER_ELEMENT[dtype]
      const known = places.get(storage)
      if (known !== undefined) {
        if (known.buffer === ARENA) temporaries.get(known)!.last = at
      } else if (written.has(storage) || !ArrayBuffer.isView(storage)) {
        places.set(storage, { buffer: ARENA, offset: 0 })
        temporaries.set(places.get(storage)!, { bytes, first: at, last: at })
      } else if (bytes <= MAX_POOLED_BYTES) {
        places.set(storage, { buffer: POOL, offset: poolBytes })
        pooled.push(storage)
        poolBytes += Math.ceil(bytes / 8) * 8
      } else addBuffer(storage, storage)
    }
  })
  const { offsets, bytes: arenaBytes } = planMemory([...temporaries.values()])
  ;[...temporaries.keys()].forEach((place, index) => (place.offset = offsets[index]))
  const pool = (buffers[POOL] = new Uint8Array(poolBytes))
  for (const storage of pooled) {
    pool.set(new Uint8Array(storage.buffer, storage.byteOffset, storage.byteLength), places.get(storage)!.offset)
  }

  const code: number[] = []
  const parametersAt = launches.map(({ kernel, inputs, outputs, parameters }) => {
    const start = code.push(kernel, inputs.length, outputs.length, parameters.length)
    code.push(...parameters)
    for (const { dtype, dims, storage } of [...inputs, ...outputs]) {
      const { buffer, offset } = places.get(storage)!
      code.push(DTYPES.indexOf(dtype), dims.length, ...dims, buffer, offset)
    }
    return start
  })
  const bufferOf = (storage: Storage): number => places.get(storage)!.buffer
  return { code: Float64Array.from(code), parametersAt, buffers, arenaBytes, fresh, bufferOf }
}
