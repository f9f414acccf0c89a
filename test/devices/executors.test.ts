import { afterEach, describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { queuedWork } from '../../kernel/runtime/runner.ts'
import { expectError, survivors, values } from '../autodiff/support.ts'
import { CASES } from '../ops/cases.ts'
import { bad, int, registerQueue, rejectsWith, twelve, until } from './support.ts'

const IA = 'INVALID_ARGUMENT'
const dequeue = () => tf.execute('Dequeue', [])[0]

function queued(options = {}) {
  const executor = new tf.Executor({ async: true, ...options })
  return { executor, on: (body): any => tf.withExecutor(executor, body) }
}

function registerNote(body = (x) => x) {
  const seen: number[] = []
  const compute = ([x]: any) => (seen.push(x.item()), body(x))
  tf.registerOp({ name: 'Note', inputs: { x: 'T' }, outputs: { y: 'T' }, shape: ([x]) => [x.shape], compute })
  return { seen, note: (x) => tf.execute('Note', [typeof x === 'number' ? tf.scalar(x) : x])[0] }
}

afterEach(() => tf.asyncWait().catch(() => {}))

describe('the rules', () => {
  test('A1: by default, and on a sync executor, the call reports the error and nothing lingers', () => {
    for (const run of [(body) => body(), (body) => tf.withExecutor(new tf.Executor(), body)]) {
      expectError(() => run(bad), IA, /FloorDiv/)
      expect(run(twelve).item()).toBe(12)
    }
  })

  test('A2: a call returns a pending tensor with its dtype, and reading it gives the error', async () => {
    const { on } = queued()
    const pending = on(bad)
    expect(pending.dtype).toBe('int32')
    expectError(() => pending.item(), IA, /FloorDiv.*zero/)
    await rejectsWith(pending.data(), IA)
    expectError(bad, IA, /zero/)
  })

  test('A2: ops run in order', async () => {
    const { executor, on } = queued()
    const { seen, note } = registerNote()
    on(() =>
      [1, 2, 3].map((step) =>
        note(
          tf
            .ones([64, 64])
            .matMul(tf.ones([64, 64]))
            .max()
            .mul(step),
        ),
      ),
    )
    expect(seen).toEqual([])
    await executor.wait()
    expect(seen).toEqual([64, 128, 192])
  })

  test('A3: unknown ops and dtypes fail at the call, harming nothing, and shapes fail later', async () => {
    const { executor, on } = queued()
    expectError(() => on(() => tf.execute('Nonesuch', [])), 'NOT_FOUND', /Nonesuch/)
    expectError(() => on(() => tf.execute('AddV2', [tf.scalar(1), int(1)])), IA, /one dtype/)
    await executor.wait()
    const [clash, after] = on(() => {
      const sum = tf.ones([2]).add(tf.ones([3]))
      return [sum, sum.mul(2)]
    })
    expect(clash.dtype).toBe('float32')
    for (const read of [() => clash.shape, () => clash.rank, () => after.arraySync()])
      expectError(read, IA, /AddV2\(float32\[2\], float32\[3\]\)/)
  })

  test('A4: a failure discards all that is behind it, and earlier results survive', () => {
    const { on } = queued()
    const v = tf.variable(1)
    const [before, , after] = on(() => (v.assign(tf.scalar(2)), [twelve(), bad(), twelve(), v.assign(tf.scalar(9))]))
    expectError(() => after.item(), IA, /FloorDiv/)
    expect([before.item(), v.item(), v.mul(2).item()]).toEqual([12, 2, 4])
  })

  test('A5: the error sticks until it is cleared', async () => {
    const { executor, on } = queued()
    on(bad)
    await rejectsWith(executor.wait(), IA)
    await rejectsWith(executor.wait(), IA)
    expectError(() => on(twelve), IA, /FloorDiv/)
    executor.clearError()
    expect(on(twelve).item()).toBe(12)
  })

  test('A6: clearing heals no tensor, and using a poisoned one fails the executor again', async () => {
    const { executor, on } = queued()
    const poisoned = on(bad)
    executor.clearError()
    const sum = on(() => poisoned.add(int(6)))
    expectError(() => sum.item(), IA, /^FloorDiv/)
    await rejectsWith(executor.wait(), IA)
    expectError(() => poisoned.add(int(6)), IA, /^FloorDiv/)
    expectError(() => tf.variable(int(0)).assign(poisoned), IA, /^FloorDiv/)
    expectError(() => tf.variable(poisoned), IA, /^FloorDiv/)
  })

  test('A7: the wait for all executors reports the error and clears it', async () => {
    const [first, second] = [queued(), queued()]
    const fine = first.on(twelve)
    second.on(bad)
    await rejectsWith(tf.asyncWait(), IA)
    await tf.asyncWait()
    expect([first.executor.pending, fine.item(), second.on(twelve).item()]).toEqual([0, 12, 12])
  })

  test('A8: a call returns only once fewer ops than the limit are unfinished', () => {
    const { seen, note } = registerNote()
    const { executor, on } = queued({ inFlightLimit: 3 })
    expect([1, 2, 3].map((value) => (on(() => note(value)), seen.length > 0))).toEqual([false, false, true])
    const big = tf.ones([200, 200])
    for (let count = 0; count < 20; count++) expect((on(() => big.matMul(big)), executor.pending)).toBeLessThan(3)
  })

  test('A9: cancelling stops a blocked op and unstarted ones, stays set, and spares plain kernels', async () => {
    const queue = registerQueue()
    const { executor, on } = queued()
    const blocked = on(dequeue)
    await until(() => queue.takers.length > 0)
    executor.cancel()
    await rejectsWith(blocked.data(), 'CANCELLED', /Dequeue/)
    executor.clearError()
    expect([queue.aborted, on(twelve).item()]).toEqual([1, 12])
    queue.items.push(5)
    expectError(() => on(dequeue).item(), 'CANCELLED', /cancelled/)
    expect(queue.items).toEqual([5])
  })

  test('S6: a poisoned tensor has a debug string, and prints', () => {
    const poisoned = queued().on(bad)
    expect(poisoned.debugString()).toMatch(/^TensorHandle\(<INVALID_ARGUMENT: FloorDiv.*dtype=DT_INT32/)
    expect(String(poisoned)).toMatch(/INVALID_ARGUMENT/)
  })
})

describe('errors', () => {
  test('a deferred error names the line that queued the op', async () => {
    const { executor, on } = queued()
    const [, here] = on(() => [tf.floorDiv(int(6), int(0)), new Error()])
    const line = /executors\.test\.ts:\d+:/.exec(here.stack)![0]
    const error = await executor.wait().catch((thrown) => thrown)
    expect(error.message).toMatch(new RegExp(`queued at .*${line}`))
    expect(error.stack.split('\n')[1]).toContain(line)
  })

  test('a function that trips over a tensor with no shape reports what went wrong first', () => {
    const misfit = () => tf.ones([2, 2]).add(tf.ones([3, 3]))
    expectError(() => queued().on(() => tf.conv2d(misfit(), tf.ones([1, 1, 1, 1]), 1, 'same')), IA, /AddV2/)
  })

  test('a discarded update leaves the variables and the optimizer as they were', async () => {
    const { executor, on } = queued()
    const [w, twin] = [tf.variable(3), tf.variable(3)]
    const [adam, twinAdam] = [tf.train.momentum(0.1, 0.5), tf.train.momentum(0.1, 0.5)]
    const step = () => adam.minimize(() => w.square())
    on(() => [step(), bad(), step(), step()])
    await rejectsWith(executor.wait(), IA)
    executor.clearError()
    on(step)
    for (let count = 0; count < 2; count++) twinAdam.minimize(() => twin.square())
    expect(w.item()).toBe(twin.item())
  })

  test('bad options are refused', () => {
    expectError(() => new tf.Executor({ inFlightLimit: -1 }), IA, /inFlightLimit/)
    expectError(() => new tf.Executor({ asynch: true } as any), IA, /asynch/)
    expectError(() => tf.withExecutor({} as any, twelve), IA, /tf\.Executor/)
    expectError(() => queued().on(async () => 1), IA, /promise/)
  })
})

describe('callbacks', () => {
  test('one may run ops, even on its own executor, and sees variables as they were at its call', () => {
    const { on } = queued()
    const v = tf.variable(10)
    const { note } = registerNote((x) => on(() => x.mul(v)).add(queued().on(() => x.neg())))
    const y = on(() => {
      const result = note(tf.scalar(1).add(1)).add(0.5)
      v.assign(tf.scalar(1000))
      return result
    })
    expect([y.item(), v.item()]).toEqual([18.5, 1000])
  })

  test('a blocked one holds up its own executor only, and a blocking read of it is refused', async () => {
    registerQueue()
    const [taker, giver] = [queued(), queued()]
    const doubled = taker.on(() => dequeue().mul(2))
    expectError(() => doubled.item(), 'FAILED_PRECONDITION', /Dequeue.*await/)
    giver.on(() => tf.execute('Enqueue', [tf.scalar(21)]))
    expect(await doubled.array()).toBe(42)
    expectError(dequeue, 'FAILED_PRECONDITION', /async executor/)
  })

  test("one's own error passes through", async () => {
    const { note } = registerNote(() => {
      throw new RangeError('mine')
    })
    await expect(
      queued()
        .on(() => note(1).neg())
        .data(),
    ).rejects.toThrow(RangeError)
  })

  test('a step ends, and caches are cleared, only after those that are queued', () => {
    const { on } = queued()
    const events: string[] = []
    const { note } = registerNote((x) => {
      tf.resource('scratch', () => events.push('made'), { perStep: true, dispose: () => events.push('freed') })
      return x
    })
    tf.step(() => on(() => note(1)))
    on(() => note(2))
    tf.clearCaches()
    expect(events).toEqual(['made', 'freed', 'made', 'freed'])
  })
})

describe('results', () => {
  test('every op gives the same bits from pending inputs as it does at once', () => {
    const { on } = queued()
    const slow = tf.ones([96, 96])
    for (const { op, inputs, attrs } of CASES) {
      const run = (given) => (tf.setSeed(1), tf.execute(op, given, attrs))
      const late = on(() => (slow.matMul(slow), run(inputs.map((input) => input.to('CPU:0')))))
      expect([op, late.map((it) => it.dataSync())]).toEqual([op, run(inputs).map((it) => it.dataSync())])
    }
  })

  test('training gives the same bits, across devices and executors', async () => {
    const train = async (on) => {
      tf.setSeed(3)
      const x = tf.randomNormal([32, 8])
      const layers = [tf.layers.dense({ units: 16, activation: 'tanh' }), tf.layers.dense({ units: 1 })]
      const optimizer = tf.train.adam(0.01)
      const loss = () =>
        layers[1]
          .apply(tf.device('CPU:1', () => layers[0].apply(x)))
          .square()
          .mean()
      const losses = Array.from({ length: 20 }, (_, step) => on(step, () => optimizer.minimize(loss, true)))
      return Promise.all([...losses, ...layers.flatMap((layer) => layer.getWeights())].map((it) => it.data()))
    }
    const executors = [queued(), queued({ inFlightLimit: 4 })]
    expect(await train((step, body) => executors[(step >> 2) % 2].on(body))).toEqual(await train((_, body) => body()))
  })

  test('storage outlives its tensors while queued, and is let go afterwards', async () => {
    const queue = registerQueue()
    const { executor, on } = queued()
    const references: WeakRef<object>[] = []
    const total = on(() => {
      const gate = dequeue()
      const big = tf.tensor(new Float32Array(1 << 18).fill(1))
      references.push(new WeakRef(big.storage.buffer))
      return big.mul(gate).sum()
    })
    expect(await survivors(references)).toEqual([true])
    await until(() => queue.takers.length > 0)
    queue.takers[0](2)
    await executor.wait()
    expect([total.item(), await survivors(references)]).toEqual([1 << 19, [false]])
  })

  test('wrapped memory may be transferred as soon as the call has returned', () => {
    const memory = new Float32Array(1 << 16).fill(1)
    const slow = tf.ones([200, 200])
    const total = queued().on(() => (slow.matMul(slow), tf.wrap(memory).sum()))
    new Float32Array(structuredClone(memory.buffer, { transfer: [memory.buffer] })).fill(0)
    expect(values(total)).toBe(1 << 16)
  })

  test('an interrupt drops what is queued, and leaves the executor usable', () => {
    registerQueue()
    const { on } = queued()
    const v = tf.variable(1)
    const stuck = on(() => (v.assign(dequeue()), twelve()))
    queuedWork.abandon!()
    expectError(() => stuck.item(), 'CANCELLED', /interrupted/)
    expect([v.item(), on(twelve).item()]).toEqual([1, 12])
  })
})

test('A9: a traced function runs on an executor, and does not start on one that was cancelled', () => {
  const { executor, on } = queued()
  const [f, x] = [tf.trace((it) => it.square().add(1)), tf.scalar(3)]
  expect(on(() => f(x)).item()).toBe(10)
  executor.cancel()
  expectError(() => on(() => f(x)).item(), 'CANCELLED', /cancelled/)
})
