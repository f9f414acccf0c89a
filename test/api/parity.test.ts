/// <reference types="vite/types/importMeta.d.ts" />
import { readdirSync, readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { isStandIn } from '../../kernel/api/lacking.ts'
import { counterparts } from './cases/counterparts.ts'
import { cases } from './cases/index.ts'
import { methods } from './cases/methods.ts'
import { expectSame, tfjs } from './reference.ts'
import { argumentsFor, type Call, lookUp, Sample } from './samples.ts'

const isMethod = (name: string) => typeof lookUp(tf.Tensor.prototype, name) === 'function'
const isChainable = (name: string, call: Call) => call[0] instanceof Sample && !(name in methods) && isMethod(name)

function called(library: any, name: string, call: Call) {
  return lookUp(library, name)(...argumentsFor(library, call))
}

function chained(library: any, name: string, call: Call) {
  const [receiver, ...rest] = argumentsFor(library, call)
  return receiver[name](...rest)
}

describe('functions and their chained forms give what TensorFlow.js gives', () => {
  for (const [name, calls] of Object.entries(cases)) {
    test.for(calls.map((_, index) => index))(`${name} %i`, async (index) => {
      const call = calls[index]
      const expected = await called(tfjs, name, call)
      expectSame(await called(tf, name, call), expected)
      if (isChainable(name, call)) expectSame(chained(tf, name, call), expected)
    })
  }

  test.for(Object.keys(methods))('the method %s', (name) => {
    for (const call of methods[name]) expectSame(chained(tf, name, call), chained(tfjs, name, call))
  })

  test.for(counterparts)('%s, beyond TensorFlow.js (%#)', ([name, call, spelledOut]) => {
    const expected = spelledOut(tfjs, ...argumentsFor(tfjs, call))
    expectSame(called(tf, name, call), expected)
    if (isChainable(name, call)) expectSame(chained(tf, name, call), expected)
  })

  test('multiRNNCell', () => {
    const run = (t: any) => {
      const filled = (shape: number[]) =>
        t
          .range(0, shape[0] * shape[1])
          .sin()
          .reshape(shape)
      const cell = (data, c, h) => t.basicLSTMCell(t.scalar(1), filled([4, 8]), t.ones([8]), data, c, h)
      const states = [filled([1, 2]), t.ones([1, 2])]
      return t.multiRNNCell([cell, cell], t.ones([1, 2]), states, states.toReversed())
    }
    expectSame(run(tf), run(tfjs))
  })

  test('buffers', async () => {
    const run = async (t: any) => {
      const made = t.buffer([2, 3], 'int32')
      made.set(7.9, 1, 2)
      const read = await t
        .tensor([
          [1, 2],
          [3, 4],
        ])
        .buffer()
      read.set(0.5, 0, 1)
      const given = new t.TensorBuffer([2], 'float32', new Float32Array([1, 2]))
      const facts = [made.shape, made.size, made.rank, made.get(1, 2), made.locToIndex([1, 1]), made.indexToLoc(5)]
      return [made.toTensor(), read.toTensor(), given.toTensor(), t.scalar(3).bufferSync().get(), facts]
    }
    expectSame(await run(tf), await run(tfjs))
  })

  test('the plain helpers', () => {
    const run = (t: any) => {
      const swapped = [1, 2, 3]
      t.util.swap(swapped, 0, 2)
      const equalities = [
        t.util.arraysEqual([1, 2], [1, 2]),
        t.util.arraysEqual([1], [1, 2]),
        t.util.arraysEqual(null, []),
      ]
      return [swapped, equalities, t.util.clamp(0, 5, 3), t.util.sizeFromShape([2, 3]), t.Reduction, t.Rank]
    }
    expectSame(run(tf), run(tfjs))
  })
})

describe('names', () => {
  const NAMESPACES = ['image', 'linalg', 'losses', 'math', 'signal', 'train', 'util']
  const membersOf = (owner: object) =>
    Object.getOwnPropertyNames(owner).filter((name) => !['length', 'name', 'prototype', 'constructor'].includes(name))

  test("each of TensorFlow.js's names is ours too, or explains itself", () => {
    // Its kernel names and version numbers are constants that no model code uses.
    const isConstant = (name: string) => typeof tfjs[name] === 'string' || name === 'version'
    const TYPES_HERE = ['History', 'LayerVariable', 'LayersModel']
    const paths = [
      ...Object.keys(tfjs).filter((name) => !isConstant(name) && !TYPES_HERE.includes(name)),
      ...NAMESPACES.flatMap((space) => membersOf(tfjs[space]).map((name) => `${space}.${name}`)),
    ]
    expect(paths.filter((path) => lookUp(tf, path) === undefined)).toEqual([])
    expect(membersOf(tfjs.Tensor.prototype).filter((name) => !(name in tf.Tensor.prototype))).toEqual([])
    for (const path of paths.filter((path) => isStandIn(lookUp(tf, path)))) {
      expect(() => lookUp(tf, path)()).toThrow(new RegExp(`tf\\.${path} is not in Tapescope\\. [A-Z].+\\.$`))
    }
  })

  test('a stand-in also explains itself as a namespace, a class or a method', () => {
    const loose: any = tf
    expect(() => loose.data.csv('a.csv')).toThrow(/tf\.data\.csv is not in Tapescope.*tf\.io\.readCsv/)
    expect(() => new loose.KernelBackend()).toThrow(expect.objectContaining({ code: 'UNIMPLEMENTED' }))
    expect(() => loose.ones([2]).rfft()).toThrow(/Tensor\.rfft is not in Tapescope.*complex/)
  })

  /** Randomness, state and side effects cannot be a row of a table, so those functions have tests of their own. */
  const writtenTests = readdirSync(import.meta.dirname)
    .filter((file) => file.endsWith('.test.ts'))
    .map((file) => readFileSync(`${import.meta.dirname}/${file}`, 'utf8'))
    .join()
  const isWritten = (name: string) => new RegExp(`\\.${name}\\(`).test(writtenTests)
  const tabled = [...Object.entries(cases), ...counterparts.map(([name, call]): [string, Call[]] => [name, [call]])]

  test('every function has a case', () => {
    const modules = Object.values<object>(import.meta.glob('../../kernel/api/functions/*.ts', { eager: true }))
    const paths = [
      ...modules.flatMap(Object.keys),
      ...NAMESPACES.flatMap((space) => Object.keys(lookUp(tf, space)).map((name) => `${space}.${name}`)),
    ]
    const isCovered = (path: string) => tabled.some(([name]) => name === path) || isWritten(path)
    expect(paths.length).toBeGreaterThan(200)
    expect(paths.filter((path) => !isStandIn(lookUp(tf, path)) && !isCovered(path))).toEqual([])
  })

  test('every method has a case', () => {
    const isCovered = (method: string) =>
      method in methods ||
      isWritten(method) ||
      tabled.some(([name, calls]) => name === method && calls.some((call) => isChainable(name, call)))
    // Chained methods are installed by one function, which tells them from those of the class itself.
    const installed = [tf.Tensor.prototype, tf.Variable.prototype]
      .flatMap((prototype) => Object.entries(Object.getOwnPropertyDescriptors(prototype)))
      .filter(([, { value }]) => value?.name === 'method')
      .map(([name]) => name)
    expect(installed.length).toBeGreaterThan(140)
    expect(installed.filter((name) => !isCovered(name))).toEqual([])
  })
})
