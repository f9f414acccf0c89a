import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { TapescopeError } from '../../kernel/runtime/errors.ts'
import { addon } from '../../kernel/runtime/native/addon.ts'
import { Kernel, MapOp } from '../../kernel/runtime/native/enums.ts'
import { launch, type Operand } from '../../kernel/runtime/native/launch.ts'
import { DTYPES } from '../../shared/dtype.ts'
import { sizeOf } from '../../shared/shape.ts'
import { CASES, type KernelName } from './cases/index.ts'
import { type Case, Draw, tabulate } from './draw.ts'
import { ARRAYS, blank, bytesOf, compute, INSTRUCTION_SETS, operand, vector, withEngine } from './operands.ts'

const RUNS = Number(process.env.TAPESCOPE_FUZZ_RUNS ?? 500)
const SEED = Number(process.env.TAPESCOPE_FUZZ_SEED ?? 1)

const HUGE = [2 ** 31 - 1, 2 ** 31, 2 ** 32 + 1, 2 ** 40, 2 ** 53 - 1]
const HOSTILE = [...HUGE, ...HUGE.map((value) => -value), 2 ** 63, -(2 ** 63), -1, 0, 0.5, NaN, Infinity, -Infinity]

/** Replaces one of the call's operands. */
function alter(d: Draw, call: Case, change: (old: Operand) => Operand) {
  const list = call.inputs.length > 0 && d.flag() ? call.inputs : call.outputs
  const index = d.between(0, list.length - 1)
  if (list.length > 0) list[index] = change(list[index])
}

function withOne(d: Draw, values: readonly number[], change: (value: number) => number) {
  const chosen = d.between(0, values.length - 1)
  return values.map((value, index) => (index === chosen ? change(value) : value))
}

/** An operand whose storage fits its new shape, so that the call gets past the binding to the kernel's own checks. */
function reshaped(old: Operand, dims: number[], dtype = old.dtype): Operand {
  const size = sizeOf(dims)
  if (!Number.isInteger(size) || size < 0 || size > 1e6) return { ...old, dims }
  const result = blank(dtype, dims)
  if (dtype === old.dtype && old.storage.length > 0) bytesOf(result).fill(bytesOf(old))
  return result
}

/** Changes every axis of one size in every operand, which often leaves the call valid. */
function resizeAll(d: Draw, call: Case, sizes: number[]) {
  const present = d.shuffled([...new Set([...call.inputs, ...call.outputs].flatMap(({ dims }) => dims))])
  const resize = (old: Operand) =>
    reshaped(
      old,
      old.dims.map((size) => sizes[present.indexOf(size)] ?? size),
    )
  Object.assign(call, { inputs: call.inputs.map(resize), outputs: call.outputs.map(resize) })
}

const MUTATIONS: Record<string, (d: Draw, call: Case) => void> = {
  nudgeParameter: (d, call) =>
    (call.parameters = withOne(d, call.parameters, (value) => value + d.pick([-2, -1, 1, 2]))),
  hostileParameter: (d, call) => (call.parameters = withOne(d, call.parameters, () => d.pick(HOSTILE))),
  parameterCount: (d, call) =>
    d.flag() ? call.parameters.pop() : call.parameters.push(...tabulate(d.pick([1, 300]), () => 1)),
  operandCount: (d, call) => {
    const list = d.pick([call.inputs, call.outputs])
    return d.flag() ? list.pop() : list.push(...tabulate(d.pick([1, 9]), () => blank('float32', [2])))
  },
  nudgeSize: (d, call) =>
    alter(d, call, (old) =>
      reshaped(
        old,
        withOne(d, old.dims, (size) => size + d.pick([-1, 1, -size])),
      ),
    ),
  rank: (d, call) =>
    alter(d, call, (old) =>
      reshaped(old, d.flag() ? old.dims.slice(1) : [...tabulate(d.pick([1, 36, 70]), () => 1), ...old.dims]),
    ),
  resize: (d, call) => resizeAll(d, call, [d.between(0, 5)]),
  emptyButHuge: (d, call) => resizeAll(d, call, [0, d.pick(HUGE)]),
  lyingShape: (d, call) =>
    alter(d, call, (old) => ({ ...old, dims: withOne(d, old.dims, (size) => d.pick([size + 1, ...HOSTILE])) })),
  dtype: (d, call) => alter(d, call, (old) => reshaped(old, [...old.dims], d.pick(DTYPES))),
  lyingDType: (d, call) => alter(d, call, (old) => ({ ...old, dtype: d.pick(DTYPES) })),
  hostileValue: (d, call) =>
    alter(d, call, (old) => {
      const poison = bytesOf(
        operand(old.dtype, [], [d.pick([...HOSTILE, ...old.dims.filter(Number.isFinite), 3, 255])]),
      )
      const offset = d.between(0, old.storage.length - 1) * poison.length
      if (offset + poison.length <= old.storage.byteLength) bytesOf(old).set(poison, offset)
      return old
    }),
  randomBytes: (d, call) =>
    alter(d, call, (old) => {
      bytesOf(old).set(tabulate(old.storage.byteLength, () => d.pick([0, 0x7f, 0x80, 0xff, d.between(0, 255)])))
      return old
    }),
  alias: (d, call) =>
    alter(d, call, (old) => {
      const { buffer } = d.pick([...call.inputs, ...call.outputs]).storage
      if (buffer.byteLength < old.storage.byteLength) return old
      const kind = old.storage.constructor as Float32ArrayConstructor
      return { ...old, storage: new kind(buffer, 0, old.storage.length) }
    }),
}

const GUARD_BYTES = 128

/** Moves each buffer between guard bytes, so that a stray write shows without a sanitizer. Returns the guards. */
function addGuards(call: Case) {
  const homes = new Map<ArrayBufferLike, Buffer>()
  const move = (old: Operand): Operand => {
    const { buffer, length } = old.storage
    if (!homes.has(buffer)) {
      homes.set(buffer, Buffer.alloc(buffer.byteLength + 2 * GUARD_BYTES, 0xa5))
      homes.get(buffer)!.set(new Uint8Array(buffer), GUARD_BYTES)
    }
    const kind = old.storage.constructor as Float32ArrayConstructor
    return { ...old, storage: new kind(homes.get(buffer)!.buffer, GUARD_BYTES, length) }
  }
  Object.assign(call, { inputs: call.inputs.map(move), outputs: call.outputs.map(move) })
  return [...homes.values()].flatMap((home) => [home.subarray(0, GUARD_BYTES), home.subarray(-GUARD_BYTES)])
}

function outcomeOf(kernel: number, { inputs, outputs, parameters }: Case) {
  try {
    launch(kernel, inputs, outputs, parameters)
    return 'OK'
  } catch (error) {
    if (!(error instanceof TapescopeError)) throw error
    expect(error.message).toMatch(/^[a-z].*\.$/)
    return error.code
  }
}

describe('valid, nearly valid and hostile calls either run or are refused', () => {
  test.each(Object.keys(Kernel) as KernelName[])('%s', (name) => {
    const counts = { OK: 0, INVALID_ARGUMENT: 0 }
    const intact = Buffer.alloc(GUARD_BYTES, 0xa5)
    const mutations = fc.array(fc.constantFrom(...Object.keys(MUTATIONS)), { maxLength: 3 })
    const property = fc.property(fc.noBias(fc.nat()), mutations, (seed, chosen) => {
      const draw = new Draw(seed)
      const call = CASES[name](draw)
      for (const mutation of chosen) MUTATIONS[mutation](draw, call)
      const guards = draw.unit() < 0.3 ? addGuards(call) : []
      const outcome = withEngine({ instructionSet: draw.pick(INSTRUCTION_SETS) }, () => outcomeOf(Kernel[name], call))
      expect(chosen.length === 0 ? ['OK'] : Object.keys(counts)).toContain(outcome)
      expect(guards.every((guard) => guard.equals(intact))).toBe(true)
      counts[outcome as keyof typeof counts]++
    })
    fc.assert(property, { seed: SEED, numRuns: RUNS })
    expect(Math.min(counts.OK, counts.INVALID_ARGUMENT)).toBeGreaterThan(RUNS / 5)
  })
})

describe('the binding', () => {
  const negate = (x: Operand, out: Operand) => () => compute(Kernel.Map, [x], out, [MapOp.Neg])

  test('survives any numbers in the frame', () => {
    const arrays = Object.values(ARRAYS).flatMap((kind) => [new kind(0), new kind(1), new kind(2)])
    const number = fc.oneof({ arbitrary: fc.nat(2), weight: 12 }, fc.nat(40), fc.constantFrom(...HOSTILE))
    const frames = fc.array(number, { minLength: 20, maxLength: 40 })
    const property = fc.property(frames, fc.array(fc.constantFrom(...arrays), { maxLength: 11 }), (frame, storages) => {
      addon.frame.fill(1).set(frame)
      expect([undefined, 3]).toContain((addon.run(...storages) as { code: number } | undefined)?.code)
    })
    fc.assert(property, { seed: SEED, numRuns: 4 * RUNS })
  })

  test('refuses storage that is no typed array of the right kind', () => {
    for (const storage of [
      undefined,
      1,
      [1],
      new ArrayBuffer(4),
      new DataView(new ArrayBuffer(4)),
      new Int32Array(1),
    ]) {
      const x = { dtype: 'float32', dims: [1], storage } as Operand
      expect(negate(x, blank('float32', [1]))).toThrow('not the kind of typed array that holds float32')
    }
  })

  test('refuses a detached buffer', () => {
    const x = blank('float32', [100])
    structuredClone(x.storage.buffer, { transfer: [x.storage.buffer as ArrayBuffer] })
    expect(negate(x, blank('float32', [100]))).toThrow('may have been transferred')
  })

  test('refuses sizes whose product overflows', () => {
    const x = { ...blank('float32', [0]), dims: [2 ** 32, 2 ** 32] }
    expect(negate(x, x)).toThrow('below 2^53')
  })

  test('lets an elementwise op work in place, but not on a shifted view', () => {
    const x = vector('float32', [1, 2, 3])
    expect(negate(x, x)()).toEqual([-1, -2, -3])
    const [head, tail] = [0, 1].map((start) => ({ ...x, dims: [2], storage: x.storage.subarray(start, start + 2) }))
    expect(negate(head, tail)).toThrow('share no memory')
  })

  test('refuses an output that is also the indices', () => {
    const indices = operand('int32', [1, 2], [1, 0])
    const inputs = [operand('int32', [1, 1, 2, 1], [99, 99]), indices]
    expect(() => compute(Kernel.Gather, inputs, { ...indices, dims: [1, 1, 2, 1] })).toThrow('share no memory')
  })

  test('refuses settings that are out of range', () => {
    expect(() => addon.configure(INSTRUCTION_SETS.length, 1)).toThrow('the instruction set is')
    expect(() => addon.configure(0, NaN)).toThrow('the number of threads is')
  })
})
