import { readFileSync } from 'node:fs'
import { afterEach, describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { expectError, values, watching } from '../autodiff/support.ts'
import { CASES } from '../ops/cases.ts'
import { cpu, int, registerQueue, rejectsWith, until } from './support.ts'

const IA = 'INVALID_ARGUMENT'
const { allReduce, allGather, broadcast } = tf.collective

function parallel(components = ['CPU:0', 'CPU:1'], options = {}) {
  const device = new tf.ParallelDevice(components, options)
  return {
    device,
    on: (body): any => tf.device(device.name, body),
    pack: (...parts) => device.pack(parts.map((part) => (part instanceof tf.Tensor ? part : tf.tensor(part)))),
    parts: (tensor) => values(device.unpack(tensor)),
  }
}

const { device, on, pack, parts } = parallel()
const p = pack(1, 2)

afterEach(() => tf.asyncWait().catch(() => {}))

describe('the rules', () => {
  test('P1: pack takes a tensor of one dtype for each component, and unpack inverts it', () => {
    expect([parts(p), p.device, device.unpack(p).map((it) => it.device)]).toEqual([
      [1, 2],
      device.name,
      [0, 1].map(cpu),
    ])
    expectError(() => pack(1), IA, /each of 2 components/)
    expectError(() => pack(1, int(2)), IA, /one dtype.*float32\[\], int32\[\]/)
    expectError(() => device.unpack(tf.scalar(1)), IA, /is on CPU:0/)
  })

  test('P2: an op runs once on each component', () => {
    const square = on(() => p.mul(p))
    expect([parts(square), parts(device.deviceIds())]).toEqual([
      [1, 4],
      [0, 1],
    ])
    const seen: string[] = []
    const compute = ([x]: any) => (seen.push(x.neg().device), x.neg())
    tf.registerOp({ name: 'Where1', inputs: { x: 'T' }, outputs: { y: 'T' }, compute })
    expect([parts(on(() => tf.execute('Where1', [p])[0])), seen]).toEqual([[-1, -2], [0, 1].map(cpu)])
  })

  test('P3: parallel inputs outside any scope are an error', () => {
    expectError(() => p.mul(p), IA, /outside its scope/)
  })

  test('P4: nothing is copied on by itself, but literals in the scope are replicated', () => {
    const outside = tf.scalar(10)
    expect([parts(on(() => p.mul(10))), parts(on(() => p.mul(tf.scalar(10))))]).toEqual([
      [10, 20],
      [10, 20],
    ])
    expectError(() => on(() => p.mul(outside)), IA, /input 1.*CPU:0.*pack/)
    expectError(() => on(() => tf.variable(p)).assign(outside), IA, /pack/)
    expect(parts(outside.to(device.name))).toEqual([10, 10])
  })

  test('P5: nothing is copied off, unless there is a single component', () => {
    for (const read of [
      () => p.item(),
      () => p.dataSync(),
      () => p.to('CPU:0'),
      () => tf.device('CPU:0', () => p.neg()),
    ])
      expectError(read, 'UNIMPLEMENTED', /unpack/)
    const single = parallel(['CPU:2']).pack(7)
    expect([single.item(), tf.device('CPU:0', () => single.neg().item())]).toEqual([7, -7])
  })

  test('P6: sizes that differ read as null, and with differing ranks only the shape fails', () => {
    expect([
      pack([1], [2, 3]).shape,
      pack(
        [[1, 2]],
        [
          [1, 2],
          [3, 4],
        ],
      ).shape,
    ]).toEqual([[null], [null, 2]])
    const mixed = pack(1, [2, 3])
    expect(parts(on(() => mixed.mul(2)))).toEqual([2, [4, 6]])
    expectError(() => mixed.shape, 'UNIMPLEMENTED', /differ in rank/)
  })

  test('P7: a variable made in the scope has a value on each component', () => {
    const v = on(() => tf.variable(p))
    on(() => v.assignAdd(p))
    expect([parts(v), parts(p)]).toEqual([
      [2, 4],
      [1, 2],
    ])
  })

  test('P8: one failure fails the op with the real error, and nothing is rolled back', () => {
    expectError(() => on(() => tf.floorDiv(pack(int(6), int(6)), pack(int(2), int(0)))), IA, /FloorDiv.*zero/)
    expect(parts(on(() => p.add(p)))).toEqual([2, 4])
    const v = on(() => tf.variable(pack([1], [1])))
    const uneven = pack([5], [5, 6])
    expectError(() => v.assignAdd(uneven), IA, /does not fit/)
    expect(parts(v)).toEqual([[6], [1]])
    expectError(() => v.assign(uneven), IA, /Cannot assign/)
    expect(parts(v)).toEqual([[5], [1]])
  })

  test.each([false, true])('P8, P11: a failure cancels blocked siblings and is preferred; async %s', async (async) => {
    const { device, on, pack, parts } = parallel(undefined, { async })
    let aborted = 0
    tf.registerOp({
      name: 'BlockOrFail',
      inputs: { x: 'T' },
      outputs: { y: 'T' },
      shape: () => [[]],
      compute([x], _, { signal }) {
        if (x.item() === 2) return tf.floorDiv(int(1), int(0))
        signal.addEventListener('abort', () => aborted++)
        return new Promise(() => {})
      },
    })
    const run = async () => (on(() => tf.execute('BlockOrFail', [pack(1, 2)])), device.wait())
    await rejectsWith(run(), IA, /zero/)
    expect([aborted, parts(on(() => pack(1, 2).neg()))]).toEqual([1, [-1, -2]])
  })

  test('P9: collectives mix components', () => {
    const reduced = (reduction) => parts(on(() => allReduce(p, reduction)))
    expect(['sum', 'mean', 'max', 'min'].map(reduced)).toEqual([3, 1.5, 2, 1].map((it) => [it, it]))
    expect([parts(allGather(p)), parts(broadcast(p)), parts(broadcast(p, 1))]).toEqual([
      [
        [1, 2],
        [1, 2],
      ],
      [1, 1],
      [2, 2],
    ])
    expect(parts(allGather(pack([[1]], [[2, 3]]), -1))[1]).toEqual([[1, 2, 3]])
    expect(device.unpack(allReduce(p)).map((it) => it.device)).toEqual([0, 1].map(cpu))
    expectError(() => allReduce(pack([1], [2, 3])), IA, /one shape.*\[1\], \[2\]/)
    expectError(() => allReduce(tf.scalar(1)), IA, /parallel tensor/)
    expectError(() => allReduce(p, 'prod' as any), IA, /'sum'/)
    expectError(() => broadcast(p, 2), IA, /0 to 1/)
  })

  test('P10: gradients are per component, and must be asked for in the scope', () => {
    const tape = watching(p)
    const y = on(() => tape.record(() => p.square()))
    expectError(() => tape.gradient(y, p), IA, /outside its scope/)
    expect(parts(on(() => tape.gradient(y, p)))).toEqual([2, 4])
  })

  test('P11: each component has its own queue, with its own limit', async () => {
    const queue = registerQueue()
    const { device, on, parts } = parallel(undefined, { async: true, inFlightLimit: 3 })
    const doubled = on(() => tf.execute('Dequeue', [])[0].mul(2))
    await until(() => queue.takers.length === 2)
    expectError(() => on(() => doubled.neg()), 'FAILED_PRECONDITION', /await/)
    queue.takers.forEach((take) => take(4))
    await device.wait()
    expect(parts(doubled)).toEqual([8, 8])
  })

  test('S5: the summary names each component', () => {
    expect(p.summary()).toBe('{"CPU:0": 1, "CPU:1": 2}')
  })
})

describe('gradients', () => {
  const three = parallel(['CPU:0', 'CPU:1', 'CPU:2'])
  const through =
    (body, offsets = [0, 2, 4, 6]) =>
    (x) => {
      const pieces = [0, 1, 2].map((index) => x.slice(offsets[index], offsets[index + 1] - offsets[index]))
      const results = three.device.unpack(three.on(() => body(three.device.pack(pieces)).sin()))
      return tf.addN(results.map((result, index) => result.sum().mul(index + 1)))
    }
  const cases = {
    ...Object.fromEntries(
      ['sum', 'mean', 'max', 'min'].map((it) => [it, through((x) => allReduce(x, it as any).mul(x))]),
    ),
    gather: through((x) => allGather(x.square())),
    'gather of scalars': through((x) => allGather(x.prod())),
    'uneven gather': through((x) => allGather(x.square()), [0, 1, 3, 6]),
    'uneven ops': through((x) => x.mul(x.mean()).softmax().reshape([-1, 1]).add(x), [0, 1, 3, 6]),
    broadcast: through((x) => broadcast(x.square(), 1).mul(x)),
    'an unused component': (x) =>
      three.device.unpack(three.on(() => allReduce(x.to(three.device.name).exp())))[2].sum(),
  }

  test.each(Object.entries(cases))('%s agrees with finite differences, in both modes and to second order', (_, f) => {
    const x = tf.tensor([0.3, -0.7, 1.1, 0.2, -0.4, 0.9], undefined, 'float64')
    const direction = x.cos()
    const forward = (at) => {
      const accumulator = new tf.ForwardAccumulator(at, direction)
      return accumulator.jvp(accumulator.record(() => f(at)))!
    }
    expect(tf.checkGradients(f, [x]).ok).toBe(true)
    expect(tf.checkGradients((at) => tf.grad(f)(at).mul(direction).sum(), [x]).ok).toBe(true)
    expect(forward(x).item()).toBeCloseTo(tf.grad(f)(x).mul(direction).sum().item(), 10)
  })

  test.each([
    [false, [8, 8]],
    [true, [8, 8]],
    [false, [11, 5]],
  ])('data-parallel training follows the whole batch on one device: async %s, rows %j', (async, rows) => {
    const { device, on } = parallel(undefined, { async })
    const [x, y] = [tf.randomNormal([16, 4], 0, 1, 'float32', 1), tf.randomNormal([16, 2], 0, 1, 'float32', 2)]
    const train = (within, inputs, labels, combine) => {
      tf.setSeed(5)
      const layers = [tf.layers.dense({ units: 8, activation: 'relu' }), tf.layers.dense({ units: 2 })]
      const optimizer = tf.train.adam(0.01)
      return within(() => {
        for (let step = 0; step < 5; step++) {
          const tape = new tf.GradientTape()
          const loss = tape.record(() => layers[1].apply(layers[0].apply(inputs)).sub(labels).square().sum().div(16))
          const weights = tape.watchedVariables()
          optimizer.applyGradients(
            tape.gradient(loss, weights).map((it, index) => [combine(it), weights[index]]) as any,
          )
        }
        return layers.flatMap((layer) => layer.getWeights())
      })
    }
    const whole = train(
      (body) => body(),
      x,
      y,
      (gradient) => gradient,
    )
    const replicas = train(on, device.pack(x.split(rows)), device.pack(y.split(rows)), allReduce)
    replicas.forEach((weight, index) => {
      const [first, second] = device.unpack(weight)
      expect(first.dataSync()).toEqual(second.dataSync())
      expect(first.sub(whole[index]).abs().max().item()).toBeLessThan(1e-5)
    })
  })

  test('a plain variable that is copied on gets the sum of the components', () => {
    const w = tf.variable(3)
    const { grads } = tf.variableGrads(() => tf.addN(device.unpack(on(() => w.to(device.name).mul(p)))), [w])
    expect([values(Object.values(grads)), Object.values(grads)[0].device]).toEqual([[3], cpu(0)])
  })
})

test('every op gives on each component what it gives alone', () => {
  for (const { op, inputs, attrs } of CASES) {
    tf.setSeed(1)
    const alone = tf.execute(op, inputs, attrs).map((it) => it.dataSync())
    tf.setSeed(1)
    const both = on(() =>
      tf.execute(
        op,
        inputs.map((input) => input.to(device.name)),
        attrs,
      ),
    )
    expect([op, both.map((it) => device.unpack(it)[0].dataSync())]).toEqual([op, alone])
  }
})

test('components draw random numbers of their own', () => {
  const [first, second] = parts(on(() => tf.randomNormal([4])))
  expect(first).not.toEqual(second)
})

test('an error of an async device is thrown once, and then the device goes on', () => {
  const { device, on, pack, parts } = parallel(undefined, { async: true })
  const failed = on(() => tf.floorDiv(pack(int(6), int(6)), pack(int(2), int(0))))
  expect(device.unpack(failed)[0].item()).toBe(3)
  expectError(() => parts(failed), IA, /queued at/)
  expect(parts(on(() => pack(1, 2).neg()))).toEqual([-1, -2])
})

test('a closed device leaves the list, and keeps its values', () => {
  const { device, on, pack, parts } = parallel()
  const kept = pack(1, 2)
  const isListed = () => tf.listDevices().some(({ name }) => name === device.name)
  expect([isListed(), device.close(), isListed(), parts(kept)]).toEqual([true, undefined, false, [1, 2]])
  expectError(() => on(() => tf.scalar(1)), IA, /no device/)
})

test('bad components are refused', () => {
  expectError(() => parallel([]), IA, /device names/)
  expectError(() => parallel(['CPU:0', 'CPU:9']), IA, /CPU:9/)
  expectError(() => parallel([device.name]), IA, /parallel device itself/)
})

test('P2: a traced function runs once on each component, and its variables too', () => {
  const v = on(() => tf.variable(p))
  const step = tf.trace((x) => v.assignAdd(x.square()).mul(2))
  expect([parts(on(() => step(p))), parts(on(() => step(p)))]).toEqual([
    [4, 12],
    [6, 20],
  ])
})

test('the example of the manual fits a line', () => {
  const manual = readFileSync(new URL('../../docs/devices.md', import.meta.url), 'utf8')
  const [, code] = /## Parallel devices[^`]+```js([^`]+)```/.exec(manual)!
  // oxlint-disable-next-line typescript/no-implied-eval -- it is the manual's own text
  const kernel = new Function('tf', `${code}; parallel.close(); return kernel`)(tf)
  expect(kernel.item()).toBeCloseTo(3, 4)
})
