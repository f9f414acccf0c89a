import { describe, expect, test, vi } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { STATUS_CODES } from '../../kernel/runtime/errors.ts'
import { expectError, gradientOf, survivors, values } from '../autodiff/support.ts'

const x = tf.scalar(3)

describe('resources', () => {
  const dispose = vi.fn()
  tf.registerOp({
    name: 'StackPush',
    inputs: { value: 'T' },
    outputs: { depth: 'int32' },
    stateful: true,
    compute: ([value]) =>
      tf.scalar(tf.resource<tf.Tensor[]>('stack', undefined, { perStep: true }).push(value), 'int32'),
  })
  const push = () => tf.execute('StackPush', [x])[0].item()
  const makeStack = () => tf.resource('stack', () => [], { perStep: true, dispose })

  test('S1: the end of the outermost step frees step resources, even earlier ones, and variables survive', () => {
    const stack = makeStack()
    const kept = tf.step(() => {
      expect(tf.step(push)).toBe(1)
      expect(push()).toBe(2)
      return tf.resource('kept', () => tf.variable(x))
    })
    expectError(push, 'NOT_FOUND', /StackPush.*"stack"/)
    expect(dispose).toHaveBeenCalledExactlyOnceWith(stack)
    expect(tf.resource('kept')).toBe(kept)
  })

  test('S1: a step that throws, and clearCaches, free them too', () => {
    makeStack()
    expect(() => tf.step(() => tf.ones([2]).item())).toThrow()
    expectError(push, 'NOT_FOUND', /stack/)
    makeStack()
    tf.clearCaches()
    expectError(push, 'NOT_FOUND', /stack/)
  })

  test('S2: one name is one resource, and a read is a snapshot', () => {
    const handle = () => tf.resource('shared', () => tf.variable(x))
    const before = tf.execute('Identity', [handle()])[0]
    handle().assign(tf.scalar(5))
    expect(values([before, handle()])).toEqual([3, 5])
    expectError(() => handle().assign(tf.scalar(1, 'int32')), 'INVALID_ARGUMENT', /int32.*cast\('float32'\)/)
    expectError(() => handle().assign(tf.ones([2])), 'INVALID_ARGUMENT', /float32\[2\].*float32\[\]/)
    expect([tf.destroyResource('shared'), tf.destroyResource('shared')]).toEqual([true, false])
    expectError(() => tf.resource('shared'), 'FAILED_PRECONDITION', /destroyed/)
  })

  test('S3: a wrapped array is not copied, and is released once, when dropped or on failure', async () => {
    const memory = new Float32Array([1, 2, 3, 4])
    const release = vi.fn()
    const held = [tf.wrap(memory, [2, 2], { release }).reshape([4])]
    expect(held[0].storage.buffer).toBe(memory.buffer)
    await survivors([])
    expect(release).not.toHaveBeenCalled()
    held.pop()
    await vi.waitFor(async () => (await survivors([]), expect(release).toHaveBeenCalledOnce()), 10_000)

    const refused = vi.fn()
    expectError(
      () => tf.device('CPU:9', () => tf.wrap(memory, [4], { release: refused })),
      'INVALID_ARGUMENT',
      /no device/,
    )
    await survivors([])
    expect(refused).toHaveBeenCalledOnce()
  })
})

describe('introspection', () => {
  test('S4: the op list has inputs, outputs and attrs', () => {
    const find = (name) => tf.listOps().find((op) => op.name === name)!
    expect(find('MatMul')).toMatchObject({
      inputs: [
        { name: 'a', type: 'T' },
        { name: 'b', type: 'T' },
      ],
      outputs: [{ name: 'product', type: 'T' }],
      differentiable: true,
    })
    expect(find('MatMul').attrs).toContainEqual({ name: 'transpose_a', type: 'bool', default: false, inferred: false })
    expect(find('MatMul').attrs.find(({ name }) => name === 'T')!.allowed).toContain('float32')
    expect(find('ConcatV2').inputs[0]).toEqual({ name: 'values', type: 'T', count: 'N' })
    expect([find('Floor').differentiable, find('RandomUniform').stateful]).toEqual([false, true])
  })

  test('S5: a summary has only values, and shows three at each end of a long axis', () => {
    expect([tf.range(0, 7).summary(), tf.range(0, 6).summary()]).toEqual(['[0 1 2 ... 4 5 6]', '[0 1 2 3 4 5]'])
    expect(
      tf
        .tensor([
          [0.1, -0],
          [NaN, 1e-20],
        ])
        .summary(),
    ).toBe('[[0.1 -0]\n [NaN 1e-20]]')
    expect([tf.tensor([true, false]).summary(), tf.scalar(0.5, 'float16').summary()]).toEqual(['[true false]', '0.5'])
    expect(tf.zeros(Array(20).fill(2)).summary().length).toBeLessThan(100_000)
  })

  test('S6: a debug string adds shape, dtype and device, and is cut', () => {
    expect(x.debugString()).toBe(
      'TensorHandle(3, shape=[], dtype=DT_FLOAT, device="/job:localhost/replica:0/task:0/device:CPU:0")',
    )
    expect(tf.fill([6, 6], 1.2345).debugString()).toMatch(/^TensorHandle\(.{100} \[\.\.\.\], shape=\[6,6\]/)
  })

  test('S7: the status codes have their numbers', () => {
    expect([STATUS_CODES.length, STATUS_CODES[3], STATUS_CODES[8], STATUS_CODES[14], STATUS_CODES[16]]).toEqual([
      17,
      'INVALID_ARGUMENT',
      'RESOURCE_EXHAUSTED',
      'UNAVAILABLE',
      'UNAUTHENTICATED',
    ])
  })

  test('S8: execute is strict, functions promote, and float faults are no errors', () => {
    const count = tf.scalar(1, 'int32')
    expectError(() => tf.execute('Add', [x, x]), 'NOT_FOUND', /Did you mean AddV2/)
    expectError(() => tf.execute('Cast', [x]), 'NOT_FOUND', /DstT is required/)
    expectError(() => tf.execute('AddV2', [x]), 'INVALID_ARGUMENT', /takes 2 inputs \(x, y\), not 1/)
    expectError(() => tf.execute('AddV2', [x, count]), 'INVALID_ARGUMENT', /float32 and int32/)
    expectError(() => tf.execute('AddV2', [x, 1 as any]), 'INVALID_ARGUMENT', /Input 1 of AddV2 must be a tensor/)
    expectError(() => tf.execute('AddV2', [x, x], { T: 'int32' }), 'INVALID_ARGUMENT', /inputs make it float32/)
    expectError(() => tf.execute('LeakyRelu', [x], { alfa: 1 }), 'INVALID_ARGUMENT', /no attr alfa.*alpha/)
    expect(values([x.add(count), tf.execute('RealDiv', [x, tf.scalar(0)])])).toEqual([4, [Infinity]])
  })
})

describe('registerOp', () => {
  const cube = {
    name: 'Cube',
    inputs: { x: 'T' },
    outputs: { y: 'T' },
    compute: ([t]) =>
      tf.tensor(
        t.dataSync().map((value) => value ** 3),
        t.shape,
      ),
  }
  const run = (t) => tf.execute('Cube', [t])[0]
  const vjp = { x: (g, { inputs: [t] }) => g.mul(t.square()).mul(3) }

  test.each([undefined, 'elementwise'])('gives an op both modes and higher orders, with the jvp %s', (jvp) => {
    tf.registerOp({ ...cube, vjp, jvp } as any)
    const accumulator = new tf.ForwardAccumulator(x, tf.scalar(2))
    const tangent = accumulator.jvp(accumulator.record(() => run(x)))
    expect(values([run(x), tf.grad(run)(x), tf.grad(tf.grad(run))(x), tangent])).toEqual([27, 27, 18, 54])
    expect(tf.listOps().filter(({ name }) => name === 'Cube')).toMatchObject([{ differentiable: true }])
  })

  test('hides the ops inside compute from tapes', () => {
    tf.registerOp({ ...cube, compute: ([t]) => t.square(), vjp: null })
    expect(gradientOf(x, () => run(x))).toBeNull()
  })

  test('checks the definition and what it computes', () => {
    const refused = (change, code, message) =>
      expectError(() => (tf.registerOp({ ...cube, ...change }), run(x)), code, message)
    refused({ name: 'Mul' }, 'ALREADY_EXISTS', /Mul/)
    refused({ vjp: { z: () => x } }, 'INVALID_ARGUMENT', /vjp.z/)
    refused({ outputs: { y: 'U' } }, 'INVALID_ARGUMENT', /"U"/)
    refused({ shape: () => [[2]] }, 'INVALID_ARGUMENT', /Cube.*must be float32\[2\]/)
    refused({ attrs: { k: { type: 'number' } } }, 'INVALID_ARGUMENT', /attr k of Cube must be declared/)
    refused({ attrs: { k: { type: 'int', default: 0.5 } } }, 'INVALID_ARGUMENT', /attr k of Cube must be an integer/)
    refused({ types: { T: 'float32' } }, 'INVALID_ARGUMENT', /Cube: types must be/)
    refused({ vjp: 'linear' }, 'INVALID_ARGUMENT', /Cube: vjp must be/)
    refused({ jvp: true }, 'INVALID_ARGUMENT', /Cube: jvp must be/)
    refused({ formula: 'x^3' }, 'INVALID_ARGUMENT', /Cube: formula must be/)
    refused({ gradient: () => x }, 'INVALID_ARGUMENT', /but got "gradient"/)
    refused({ shape: [[]] }, 'INVALID_ARGUMENT', /Cube: shape must be a function/)
    refused({ shape: () => [2] }, 'INVALID_ARGUMENT', /one shape for each output/)
    refused({ compute: () => 3 }, 'INVALID_ARGUMENT', /must be a tensor/)
  })
})

describe('errors', () => {
  test('name the op, the operands and a fix, and start at the line of the caller', () => {
    const error = (() => {
      try {
        tf.ones([2, 3]).matMul(tf.ones([4, 3]))
      } catch (thrown) {
        return thrown as any
      }
    })()
    expect(error.message).toBe(
      'MatMul(float32[2,3], float32[4,3]): the first matrix has 3 columns, but the second has 4 rows. Transposing the second would fit.',
    )
    expect([error.op, error.stack.split('\n')[1]]).toEqual(['MatMul', expect.stringContaining('introspection.test.ts')])
  })

  test("JavaScript's operators throw, and name the methods", () => {
    const t: any = x
    for (const misuse of [() => t * 2, () => t < 1, () => t + 1, () => Math.abs(t)])
      expectError(misuse, 'INVALID_ARGUMENT', /mul.*less.*item/)
    expect(`${t}`).toBe('float32[] 3')
  })

  test('an impossible allocation is refused with the limit', () => {
    const column = tf.ones([200_000, 1])
    for (const huge of [
      () => tf.zeros([1e6, 1e6]),
      () => column.add(column.reshape([-1])),
      () => tf.tile(column, [1e9, 1e9]),
      () => tf.range(0, 1e15),
    ]) {
      expectError(huge, 'RESOURCE_EXHAUSTED', /limit of [\d.]+ GiB/)
    }
  })

  test('changing a shape that was read changes no tensor', () => {
    const t = tf.ones([2, 3])
    const u = t.neg()
    u.shape.reverse()
    expect([t.shape, u.shape]).toEqual([
      [2, 3],
      [2, 3],
    ])
  })
})

test('JSON has the dtype, shape and elements of a tensor or a variable, and loses none that it cannot write', () => {
  const w = tf.variable(tf.tensor([[1.5, NaN, -Infinity]]))
  const count = tf.tensor([2n ** 60n + 1n], [1], 'int64')
  expect(JSON.parse(JSON.stringify({ w, count }))).toEqual({
    w: { dtype: 'float32', shape: [1, 3], values: [1.5, 'NaN', '-Infinity'] },
    count: { dtype: 'int64', shape: [1], values: ['1152921504606846977'] },
  })
})
