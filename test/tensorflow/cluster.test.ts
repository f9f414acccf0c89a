/** A client and real workers that all keep running. */
import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest'
import { History } from '../../shared/recording/history.ts'
import { TapeLog } from '../../shared/recording/log.ts'
import { createNetwork, kill, killAll, type Machine, NO_NAMESPACES } from './network.ts'
import { describeUnless, NO_LIBRARY } from './support.ts'

const PYTHON = process.env.TAPESCOPE_TENSORFLOW_PYTHON
const MB = 2 ** 20
const deviceOf = (task) => `/job:worker/replica:0/task:${task}/device:CPU:0`

describeUnless(NO_LIBRARY, 'a cluster', () => {
  let near: Machine, far: Machine, addresses: string[]
  let client: ReturnType<Machine['startClient']>
  let workers: Awaited<ReturnType<Machine['startWorker']>>[]

  const connect = (count, options?) => client.connect(addresses.slice(0, count), options)
  const megabytesOf = (task, field) =>
    Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${workers[task].pid}/status`, 'utf8'))![1]) / 1024

  /** What `body` gives, and the megabytes that crossed the cable between the client and the workers meanwhile. */
  async function metered(body) {
    const before = near.bytesOnWire()
    return [await body(), Math.round((near.bytesOnWire() - before) / MB)]
  }

  beforeAll(async () => {
    ;({ near, far, addresses } = await createNetwork(4))
    client = near.startClient()
    workers = await Promise.all([0, 1, 2].map((task) => far.startWorker({ worker: addresses }, task)))
    await connect(2)
  })
  beforeEach(() => void (client.child.output = ''))
  afterAll(killAll)

  test('adds the devices of its workers, which run ours and their own ops', async () => {
    const result = await client.run(async ({ tf, on, cluster }) => {
      const product = on(0, () => tf.matMul([[1, 2]], [[3], [4]]))
      const [digamma] = on(1, () => tf.execute('Digamma', [product]))
      return {
        listed: tf.listDevices().flatMap(({ name }) => (name.includes('worker') ? [name] : [])),
        shown: process.getBuiltinModule('node:util').inspect(cluster),
        homes: [product.device, digamma.device],
        values: [product.item(), digamma.item()],
        alive: [await cluster.checkAlive(0), await cluster.checkAlive('/job:worker/task:1')],
      }
    })
    expect(result).toEqual({
      listed: [deviceOf(0), deviceOf(1)],
      shown: `Cluster\n  /job:worker/task:0 at ${addresses[0]}: alive\n  /job:worker/task:1 at ${addresses[1]}: alive`,
      homes: [deviceOf(0), deviceOf(1)],
      values: [11, expect.closeTo(2.35175, 4)],
      alive: [true, true],
    })
    await expect(client.run(({ cluster }) => cluster.checkAlive(5))).rejects.toThrow(/does not name one task/)
  })

  test('an error on a worker names its op, and spoils nothing', async () => {
    const gather = ({ tf, on }, index) => on(1, () => tf.gather([5, 6], tf.tensor([index], [1], 'int32'))).arraySync()
    await expect(client.run(gather, 7)).rejects.toMatchObject({
      code: 'INVALID_ARGUMENT',
      message: expect.stringMatching(/^GatherV2\(.*7/),
    })
    expect(await client.run(gather, 1)).toEqual([6])
    const onOneComponent = client.run(({ tf, cluster }) => {
      const pd = new tf.ParallelDevice(cluster.devices)
      const indices = pd.pack([1, 7].map((index) => tf.tensor([index], [1], 'int32')))
      tf.device(pd.name, () => tf.gather([5, 6], indices))
    })
    await expect(onOneComponent).rejects.toThrow(/^GatherV2\(.*7/)
  })

  test('ops that an interrupt cancels on the workers take no later op with them', async () => {
    const errors = await client.run(async ({ tf, on, load }) => {
      const { hooks } = await load('kernel/runtime/hooks.js')
      const attrs = { component_types: ['float32'] }
      const queues = [0, 1].flatMap((task) =>
        on(task, () => tf.execute('FIFOQueueV2', [], { ...attrs, shared_name: 'empty' })),
      )
      const homes = queues.map(({ home }) => home)
      // It passes for a pure op, so that both workers are given it at once, as they are a collective.
      const dequeue = { name: 'QueueDequeueV2', definition: { foreign: {} } }
      // Whether the next op is under way when a cancellation ends is a matter of chance.
      return Array.from({ length: 15 }, () => {
        hooks.poll = () => {
          hooks.poll = undefined
          throw new Error('Interrupted')
        }
        try {
          homes[0].executeEach(
            dequeue,
            homes,
            queues.map((queue) => [queue]),
            attrs,
          )
        } catch (error) {
          for (const home of homes) home.assertAlive()
          return (error as Error).message
        }
      })
    })
    expect(errors).toEqual(Array(15).fill('Interrupted'))
  })

  test('gradients and tangents flow across tasks and engines, to where their sources are', async () => {
    const result = await client.run(({ tf, on }) => {
      const [a, b, c] = [on(0, () => tf.variable([1, 2])), on(1, () => tf.variable([3, 4])), tf.variable(5)]
      const f = () => {
        const square = on(0, () => a.square())
        const product = on(1, () => square.mul(b))
        return tf.device('TF_CPU:0', () => product.sum()).mul(c)
      }
      const tape = new tf.GradientTape()
      const gradients = tape.gradient(tape.record(f), [a, b, c])
      const accumulator = new tf.ForwardAccumulator(a, tf.tensor([1, 10]))
      const tangent = accumulator.jvp(accumulator.record(f)).item()
      tf.train.sgd(0.5).minimize(f)
      const placed = (tensors) => tensors.map((it) => [it.arraySync(), it.device])
      return { gradients: placed(gradients), tangent, stepped: placed([a, b]) }
    })
    expect(result).toEqual({
      gradients: [
        [[30, 80], deviceOf(0)],
        [[5, 20], deviceOf(1)],
        [19, '/job:localhost/replica:0/task:0/device:CPU:0'],
      ],
      tangent: 830,
      stepped: [
        [[-14, -38], deviceOf(0)],
        [[0.5, -6], deviceOf(1)],
      ],
    })
  })

  test("a parallel device over two workers trains as one device does, with TensorFlow's collectives", async () => {
    const { whole, replicas, sent } = await client.run(({ tf, cluster }) => {
      tf.setSeed(3)
      const batch = [tf.randomNormal([8, 3]), tf.randomNormal([8, 1])]
      function train([x, y], combine) {
        const w = tf.variable(tf.zeros([3, 1]))
        for (let step = 0; step < 5; step++) {
          const tape = new tf.GradientTape()
          const loss = tape.record(() => x.matMul(w).sub(y).square().mean())
          w.assignSub(combine(tape.gradient(loss, w)).mul(0.1))
        }
        return w
      }
      const pd = new tf.ParallelDevice(cluster.devices)
      const halves = batch.map((it) => pd.pack(tf.split(it, 2)))
      const device = Object.getPrototypeOf(pd.unpack(halves[0])[0].home)
      const { collective } = device
      const byTensorFlow: boolean[] = []
      device.collective = function (...call) {
        const results = collective.apply(this, call)
        byTensorFlow.push(results !== undefined)
        return results
      }
      const w = tf.device(pd.name, () => train(halves, (gradient) => tf.collective.allReduce(gradient, 'mean')))
      device.collective = collective
      const [alone, ...each] = [train(batch, (it) => it), ...pd.unpack(w)].map((it) => [...it.dataSync()])
      return { whole: alone, replicas: each, sent: byTensorFlow }
    })
    expect(replicas).toEqual(Array(2).fill(whole.map((weight) => expect.closeTo(weight, 5))))
    expect([whole.includes(0), sent, client.child.output]).toEqual([false, Array(5).fill(true), ''])
  })

  test.runIf(process.platform === 'linux')('no worker of a parallel device waits for another to begin', async () => {
    const before = megabytesOf(1, 'VmRSS')
    workers[0].kill('SIGSTOP')
    const sums = client.run(({ tf, cluster }) => {
      const pd = new tf.ParallelDevice(cluster.devices)
      return pd.unpack(tf.device(pd.name, () => tf.fill([2 ** 24], 2).max())).map((it) => it.item())
    })
    await expect
      .poll(() => megabytesOf(1, 'VmRSS') - before, { timeout: 30_000 })
      .toBeGreaterThan(50)
      .finally(() => workers[0].kill('SIGCONT'))
    expect(await sums).toEqual([2, 2])
  })

  test('every collective and its gradient agree with those between threads', async () => {
    const [remote, local] = await client.run(({ tf, cluster }) =>
      [cluster.devices, ['CPU:0', 'CPU:1']].map((devices) =>
        [devices, devices.toReversed()].flatMap((order) => {
          const pd = new tf.ParallelDevice(order)
          const { allReduce, allGather, broadcast } = tf.collective
          const exchanges = [
            ...['sum', 'mean', 'max', 'min'].map((reduction) => (x) => allReduce(x, reduction)),
            ...[0, 1].flatMap((it) => [(x) => allGather(x, it), (x) => broadcast(x, it)]),
          ]
          return ['float32', 'int32', 'bfloat16'].flatMap((dtype) => {
            const x = pd.pack([tf.tensor([[1, -8]], [1, 2], dtype), tf.tensor([[4, -3]], [1, 2], dtype)])
            const results = tf.device(pd.name, () => [
              ...exchanges.map((exchange) => exchange(x)),
              ...(dtype === 'float32' ? exchanges.map((exchange) => tf.grad((t) => exchange(t).square())(x)) : []),
            ])
            return results.map((result) => pd.unpack(result).map((part) => part.arraySync()))
          })
        }),
      ),
    )
    expect(remote).toEqual(local)
    expect(client.child.output).toBe('')
  })

  test.skipIf(NO_NAMESPACES)('tensors, copies and collectives stay among the workers until they are read', async () => {
    expect(
      await metered(() =>
        client.run((it) => {
          const { tf, on } = it
          const pd = new tf.ParallelDevice(it.cluster.devices)
          const x = on(0, () => tf.fill([1024, 1024], 1).add(1))
          const both = pd.pack([x, on(1, () => x.square())])
          it.total = pd.unpack(tf.device(pd.name, () => tf.collective.allReduce(both, 'sum')))[1]
          return on(1, () => it.total.mean()).item()
        }),
      ),
    ).toEqual([6, 0])
    expect(await metered(() => client.run(({ total }) => total.dataSync().length))).toEqual([MB, 4])
  })

  /** Records a training step of two layers, and gives the summary of the first one's weights and the findings. */
  async function record(options) {
    const events = await client.run(async (it, { device, units }) => {
      const { tf, load } = it
      const { FlightRecorder } = await load('kernel/debugger/index.js')
      const emitted: unknown[] = []
      const recorder = (it.recorder = new FlightRecorder({ emit: (event) => emitted.push(event) }))
      recorder.attach()
      recorder.beginRun({ source: 'a', label: 'a' })
      tf.device(device, () => {
        const w = recorder.name(tf.variable(tf.tensor([units]).tile([1024, 1024 / units.length])), 'w')
        const v = tf.variable(tf.ones([1024, 1]))
        const x = tf.fill([2, 1024], 1e-3)
        tf.train.sgd(0.01).minimize(() => x.matMul(w).tanh().matMul(v).square().mean())
      })
      recorder.endRun()
      return emitted
    }, options)
    const log = new TapeLog()
    for (const event of events) log.apply(event)
    const { recordings, findings = [] } = log.runs().at(-1)!
    const ask = (request) =>
      client.run(({ recorder }, given) => recorder.answer(given), { ...request, recording: recordings[0].id })
    const history = new History((await ask({ type: 'open' })).recording)
    const values = [history.graph.values.find((value) => history.nameOf(value) === 'w')]
    const [summary] = (await ask({ type: 'summaries', values })).summaries
    await client.run(({ recorder }) => recorder.detach())
    // The first element is fetched only from scalars.
    return { summary: { ...summary, first: undefined }, findings: findings.map(({ kind }) => kind) }
  }

  const DISTINCT = Array.from({ length: 1024 }, (_, unit) => unit / 1024)

  test.each([
    ['healthy', DISTINCT, []],
    ['alike', [0.5], ['symmetric-units']],
    ['not finite', [-1, 0, NaN, Infinity], ['non-finite-forward']],
  ])('the recorder sees weights that are %s as it does here', async (_, units, findings) => {
    const local = await record({ device: 'CPU:0', units })
    expect(local).toMatchObject({ summary: { size: MB }, findings })
    expect(await record({ device: deviceOf(1), units })).toEqual(local)
  })

  test.skipIf(NO_NAMESPACES)('it has healthy tensors summarised on their workers', async () => {
    expect(await metered(() => record({ device: deviceOf(1), units: DISTINCT }))).toEqual([expect.anything(), 0])
  })

  test.runIf(process.platform === 'linux')("a synchronous loop holds a worker's memory flat", async () => {
    const before = megabytesOf(0, 'VmHWM')
    // The loop makes 1.2 GB.
    const mean = await client.run(({ tf, on }) =>
      on(0, () => {
        let x = tf.zeros([1024, 1024])
        for (let step = 0; step < 300; step++) x = x.add(1)
        return x.mean().item()
      }),
    )
    expect(mean).toBeCloseTo(300, 1)
    expect(megabytesOf(0, 'VmHWM') - before).toBeLessThan(300)
  })

  test('update removes and adds tasks, and keeps the tensors of those that stay', async () => {
    await client.run((it) => void (it.kept = [0, 1].map((task) => it.on(task, () => it.tf.variable(it.tf.ones([99]))))))
    const update = (worker) =>
      client.run(async ({ cluster }, spec) => cluster.update(spec).then(() => cluster.devices), { worker })
    const sumOn = (task) => client.run(({ on, kept }, at) => on(at, () => kept[0].sum()).item(), task)

    expect(await update(addresses.slice(0, 1))).toEqual([deviceOf(0)])
    expect(await sumOn(0)).toBe(99)
    await expect(sumOn(1)).rejects.toThrow(/task:1/)
    await expect(client.run(({ kept }) => kept[1].dataSync())).rejects.toMatchObject({ code: 'UNAVAILABLE' })

    // Unless they learn of the new peer, the first collective crashes the workers that were there before.
    expect(await update(addresses.slice(0, 3))).toEqual([0, 1, 2].map(deviceOf))
    expect([await sumOn(1), await client.allReduce(), client.child.output]).toEqual([99, [3, 3, 3], ''])
  })

  test('an idle or a busy client outlasts its keep-alive time', async () => {
    await connect(2, { keepAliveSeconds: 3 })
    await client.run((it) => void (it.kept = it.on(0, () => it.tf.ones([99]))))
    await sleep(2500)
    await client.run(() => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 4000))
    expect(await client.run(({ on, kept }) => on(0, () => kept.sum()).item())).toBe(99)
  })

  // Python's server listens on every interface, so it is started only where there is no way out.
  test.skipIf(!PYTHON || NO_NAMESPACES)("Python's server is a worker too, beside ours", async () => {
    const cluster = JSON.stringify({ worker: addresses })
    const script = `import tensorflow as tf
server = tf.distribute.Server(${cluster}, job_name="worker", task_index=3)
print("ready", flush=True)
server.join()`
    await far.start([PYTHON!, '-c', script])
    expect(await connect(4)).toEqual([0, 1, 2, 3].map(deviceOf))
    const gradient = await client.run(({ tf, on }) =>
      tf
        .grad((x) => on(3, () => x.square().sum()))(on(0, () => tf.tensor([1, 2])))
        .arraySync(),
    )
    expect([gradient, await client.allReduce(), client.child.output]).toEqual([[2, 4], [4, 4, 4, 4], ''])
  })

  test('close removes the devices and leaves the workers for the next client', async () => {
    await client.run(async (it) => {
      it.kept = it.on(0, () => it.tf.ones([99]))
      await it.cluster.close()
      await it.cluster.close()
    })
    expect(await client.run(({ tf }) => tf.listDevices().filter(({ name }) => name.includes('worker')))).toEqual([])
    await expect(client.run(({ tf, on }) => on(0, () => tf.ones([1])))).rejects.toThrow(/tf.connectCluster/)
    await expect(client.run(({ kept }) => kept.dataSync())).rejects.toThrow(/the cluster was closed/)
    await expect(client.run(({ cluster }) => cluster.update())).rejects.toMatchObject({ code: 'FAILED_PRECONDITION' })
    if (!NO_NAMESPACES) expect(near.listeners()).toEqual([])

    await connect(2)
    expect(await client.run(({ tf, on }) => on(1, () => tf.add(1, 2)).item())).toBe(3)
    if (!NO_NAMESPACES) expect(near.listeners()).toEqual([expect.stringMatching(/^127\.0\.0\.1:\d+$/)])
  })

  test.runIf(process.platform === 'linux')('a client that is killed leaves nothing on its workers', async () => {
    const other = near.startClient()
    await other.connect({ 2: addresses[2] })
    const before = megabytesOf(2, 'VmRSS')
    await other.run((it) => void (it.kept = it.tf.device(it.cluster.devices[0], () => it.tf.fill([2 ** 25], 1).add(1))))
    expect(megabytesOf(2, 'VmRSS') - before).toBeGreaterThan(100)
    await kill(other.child)
    await expect.poll(() => megabytesOf(2, 'VmRSS') - before, { timeout: 60_000 }).toBeLessThan(50)
  })

  test('a script that forgets to close still ends', async () => {
    client.child.disconnect()
    await expect.poll(() => client.child.exitCode, { timeout: 60_000 }).toBe(0)
  })
})
