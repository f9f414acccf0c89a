import { describe, expect, test } from 'vitest'
import { addon } from '../../kernel/runtime/native/addon.ts'
import * as enums from '../../kernel/runtime/native/enums.ts'
import { launch } from '../../kernel/runtime/native/launch.ts'
import { STATUS_CODES } from '../../kernel/runtime/errors.ts'
import { type DType, DTYPES } from '../../shared/dtype.ts'
import { map, MAP_NAMES } from './cases/elementwise.ts'
import { CASES, type KernelName } from './cases/index.ts'
import { product } from './cases/matrices.ts'
import { type Case, Draw, tabulate, WIDE_FLOATS } from './draw.ts'
import { bytesOf, firstMismatch, INSTRUCTION_SETS, valuesOf, withEngine } from './operands.ts'

const { Kernel } = enums
const KERNEL_NAMES = Object.keys(Kernel) as KernelName[]
const TOLERANCES: Partial<Record<DType, number>> = { float32: 1e-5, float64: 1e-13, float16: 1e-3, bfloat16: 8e-3 }

function summary({ inputs, outputs, parameters }: Case) {
  const operands = [...inputs, ...outputs].map(({ dtype, dims }) => `${dtype}[${dims.join()}]`)
  return `${operands.join(' ')}; ${parameters.join(' ')}`
}

/** The outputs start as junk, so an element that the kernel leaves out shows. */
function run(name: KernelName, { inputs, outputs, parameters }: Case, junk: number) {
  for (const output of outputs) bytesOf(output).fill(junk)
  launch(Kernel[name], inputs, outputs, parameters)
}

/** Compares every instruction set with the naive answer or, where there is none, with the scalar build. */
function check(name: KernelName, call: Case, slack = 1) {
  let expected = call.expected?.()
  for (const instructionSet of INSTRUCTION_SETS) {
    withEngine({ instructionSet }, () => run(name, call, 0x55))
    const actual = call.outputs.map(valuesOf)
    expected ??= actual
    for (const [index, { dtype }] of call.outputs.entries()) {
      const wanted = dtype === 'uint8' ? Uint8Array.from(expected[index]) : expected[index]
      const mismatch = firstMismatch(actual[index], wanted, slack * (TOLERANCES[dtype] ?? 0))
      expect(mismatch, `${instructionSet}: ${summary(call)}`).toBeUndefined()
    }
  }
}

function checkThreads(name: KernelName, call: Case) {
  const [alone, ...shared] = [1, 2, 5].map((threads) => {
    withEngine({ threads }, () => run(name, call, threads))
    return Buffer.concat(call.outputs.map(bytesOf))
  })
  expect(
    shared.every((bytes) => bytes.equals(alone)),
    summary(call),
  ).toBe(true)
}

test('the C++ and TypeScript enums agree', () => {
  const { DType, Status, ...others } = addon.enums
  expect(DType.map((name) => name.toLowerCase())).toEqual(DTYPES)
  expect(Status.map((name) => name.replace(/\B[A-Z]/g, '_$&').toUpperCase())).toEqual(STATUS_CODES)
  expect(others).toEqual(
    Object.fromEntries(Object.entries(enums).map(([name, members]) => [name, Object.keys(members)])),
  )
})

describe('every instruction set gives the naive answer', () => {
  test.each(KERNEL_NAMES)('%s', (name) => {
    const draw = new Draw(name)
    for (let round = 0; round < 150; round++) check(name, CASES[name](draw))
  })

  test.each(MAP_NAMES)('Map %s', (name) => {
    const draw = new Draw(name)
    for (let round = 0; round < 20; round++) check('Map', map(draw, name))
  })

  test.each(['Map', 'Reduce', 'Copy', 'Gather', 'Convolution', 'Statistics'] as const)('%s, large', (name) => {
    const draw = new Draw(name, true)
    for (let round = 0; round < 6; round++) check(name, CASES[name](draw), 30)
  })
})

describe('the number of threads changes no bit', () => {
  test.each(KERNEL_NAMES)('%s', (name) => {
    const draw = new Draw(`threads ${name}`, true)
    for (let round = 0; round < (/^(Reduce|Convolution)$/.test(name) ? 30 : 6); round++)
      checkThreads(name, CASES[name](draw))
  })
})

describe.each([
  [[130, 400, 300], 'crosses every block'],
  [[700, 300, 1], 'has one column'],
  [[2, 300, 700], 'has two rows'],
  [[700, 200, 7], 'is narrow'],
  [[17, 300, 400], 'is flat'],
  [[600, 2, 600], 'is shallow'],
  [[9, 20011, 18], 'is deep'],
  [[1, 70001, 1], 'is one long sum'],
])('a matrix product %j that %s', (sizes) => {
  const variants = WIDE_FLOATS.flatMap((dtype) => tabulate(4, (flips) => ({ dtype, flips: [flips & 1, flips >> 1] })))

  test('is right, whichever operands are transposed', () => {
    for (const { dtype, flips } of variants) check('MatMul', product(new Draw(sizes.join()), dtype, [], sizes, flips))
  })

  test('does not depend on the number of threads', () => {
    const draw = new Draw(sizes.join(), true)
    for (const { dtype, flips } of variants) checkThreads('MatMul', product(draw, dtype, [], sizes, flips))
  })
})
