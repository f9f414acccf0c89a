/** Workers that are absent, killed, frozen or cut off. */
import { afterAll, beforeAll, expect, test } from 'vitest'
import { settingsOf } from '../../kernel/devices/tensorflow/cluster/options.ts'
import { createNetwork, kill, killAll, type Machine, NO_NAMESPACES } from './network.ts'
import { describeUnless, NO_LIBRARY } from './support.ts'

const SHORT = { timeoutMs: 2500 }

test('a silent worker is given up within ten seconds, unless the user says otherwise', () => {
  expect(settingsOf({}).timeoutMs).toBeLessThan(9000)
})

describeUnless(NO_LIBRARY, 'a failing cluster', () => {
  let near: Machine, far: Machine, addresses: string[]
  let client: ReturnType<Machine['startClient']>
  const workers: Awaited<ReturnType<Machine['startWorker']>>[] = []

  const startWorker = async (task) => void (workers[task] = await far.startWorker({ worker: addresses }, task))
  const connect = (options?) => client.connect(addresses, options)
  const addOn = (task) => client.run(({ tf, on }, at) => on(at, () => tf.add(1, 2)).item(), task)
  const isAlive = (task) => client.run(({ cluster }, at) => cluster.checkAlive(at), task)
  const health = () =>
    client.run(({ cluster }) =>
      process
        .getBuiltinModule('node:util')
        .inspect(cluster)
        .match(/(?<=: )\w+$/gm),
    )
  const makeVariables = () =>
    client.run((it) => {
      const make = () => it.tf.variable(it.tf.ones([99]))
      it.kept = [it.on(0, make), it.on(1, make), make(), it.tf.device('TF_CPU:0', make)]
    })
  /** The sum of each of those variables, or the code of its error. */
  const sums = () =>
    client.run(({ tf, kept }) =>
      kept.map((variable) => {
        try {
          return tf.device(variable.device, () => variable.sum()).item()
        } catch (error) {
          return (error as any).code
        }
      }),
    )
  const failure = (code, message) => ({ code, message: expect.stringMatching(message) })

  beforeAll(async () => {
    ;({ near, far, addresses } = await createNetwork(2))
    client = near.startClient()
    await startWorker(0)
  })
  afterAll(killAll)

  test('an absent worker is named, at the last retry or at the timeout', async () => {
    const absent = failure('UNAVAILABLE', new RegExp(`^Cannot reach the worker /job:worker/task:1 at ${addresses[1]}`))
    await expect(connect({ timeoutMs: 2 ** 30, retries: 1 })).rejects.toMatchObject(absent)
    await expect(connect({ timeoutMs: 700 })).rejects.toMatchObject(absent)
  })

  test('retries wait for a worker that starts late', async () => {
    await Promise.all([connect(), startWorker(1)])
    expect([await addOn(1), await client.allReduce()]).toEqual([3, [2, 2]])
  })

  test('an op may take longer than the timeout, while its worker answers', async () => {
    await connect(SHORT)
    const waited = client.run(async ({ tf, on, load }, { timeoutMs }) => {
      const { hooks } = await load('kernel/runtime/hooks.js')
      const attrs = { component_types: ['float32'] }
      const [emptyQueue] = on(1, () => tf.execute('FIFOQueueV2', [], { ...attrs, shared_name: 'empty' }))
      const until = performance.now() + 1.5 * timeoutMs
      hooks.poll = () => {
        if (performance.now() < until) return
        hooks.poll = undefined
        throw new Error('Still waiting')
      }
      on(1, () => tf.execute('QueueDequeueV2', [emptyQueue], attrs))
    }, SHORT)
    await expect(waited).rejects.toThrow('Still waiting')
  })

  test('a frozen worker gives DEADLINE_EXCEEDED, and has its tensors when it wakes up', async () => {
    await makeVariables()
    workers[1].kill('SIGSTOP')
    await expect(addOn(1)).rejects.toMatchObject(failure('DEADLINE_EXCEEDED', /task:1 .* has not answered for 2.5 s/))
    expect(await sums()).toEqual([99, 'DEADLINE_EXCEEDED', 99, 99])
    expect([await isAlive(0), await isAlive(1), await health()]).toEqual([true, false, ['alive', 'unresponsive']])
    await expect(connect({ timeoutMs: 500 })).rejects.toMatchObject(failure('DEADLINE_EXCEEDED', /frozen/))

    workers[1].kill('SIGCONT')
    await expect.poll(() => isAlive(1), { timeout: 60_000 }).toBe(true)
    expect([await sums(), await health()]).toEqual([Array(4).fill(99), ['alive', 'alive']])
  })

  test('a group whose leader is frozen does not form, and the other worker keeps its tensors', async () => {
    const forming = client.run(({ tf, cluster }, leader) => {
      const pd = new tf.ParallelDevice(cluster.devices)
      tf.device(pd.name, () => {
        const x = tf.ones([99])
        process.kill(leader, 'SIGSTOP')
        tf.collective.allReduce(x, 'sum')
      })
    }, workers[0].pid)
    await expect(forming).rejects.toMatchObject(failure('DEADLINE_EXCEEDED', /task:0/))
    workers[0].kill('SIGCONT')
    await expect.poll(sums, { timeout: 60_000 }).toEqual(Array(4).fill(99))
    expect([await client.allReduce(), client.child.output]).toEqual([[2, 2], ''])
  })

  test.skipIf(NO_NAMESPACES)('a cut cable is like a frozen worker', async () => {
    far.shell('ip address flush dev wire')
    await expect(addOn(0)).rejects.toMatchObject({ code: 'DEADLINE_EXCEEDED' })
    far.shell('ip address add 10.7.0.2/24 dev wire')
    await expect.poll(sums, { timeout: 60_000 }).toEqual(Array(4).fill(99))
  })

  test('a killed worker gives UNAVAILABLE, costs only its own tensors, and can be restarted', async () => {
    await connect()
    await kill(workers[1])
    await expect.poll(health, { timeout: 60_000 }).toEqual(['alive', 'lost'])
    await expect(addOn(1)).rejects.toMatchObject(failure('UNAVAILABLE', /task:1 .* cannot be reached/))
    expect([await sums(), await isAlive(1)]).toEqual([[99, 'UNAVAILABLE', 99, 99], false])

    await startWorker(1)
    await expect.poll(() => isAlive(1), { timeout: 60_000 }).toBe(true)
    await expect(addOn(1)).rejects.toMatchObject(failure('UNAVAILABLE', /was restarted.*cluster.update/))
    await client.run(({ cluster }) => cluster.update())
    expect([await sums(), await addOn(1), await health()]).toEqual([[99, 'UNAVAILABLE', 99, 99], 3, ['alive', 'alive']])

    // The variable whose value was lost takes a new one.
    await client.run(({ tf, kept }) => void kept[1].assign(tf.ones([99])))
    expect(await sums()).toEqual(Array(4).fill(99))
  })

  test.each(['SIGKILL', 'SIGSTOP'] as const)(
    '%s in the middle of parallel training ends it, and it can go on',
    async (signal) => {
      await connect(SHORT)
      const training = client.run(
        ({ tf, cluster }, { pid, signal: sent }) => {
          const pd = new tf.ParallelDevice(cluster.devices)
          tf.device(pd.name, () => {
            const x = tf.ones([99])
            tf.collective.allReduce(x, 'sum')
            process.kill(pid, sent)
            for (;;) tf.collective.allReduce(x, 'sum')
          })
        },
        { pid: workers[1].pid, signal },
      )
      const code = signal === 'SIGKILL' ? 'UNAVAILABLE' : 'DEADLINE_EXCEEDED'
      await expect(training).rejects.toMatchObject(failure(code, /task:1/))
      expect(await addOn(0)).toBe(3)

      await kill(workers[1])
      await startWorker(1)
      await client.run(({ cluster }) => cluster.update())
      expect([await client.allReduce(), await sums(), client.child.output]).toEqual([
        [2, 2],
        [99, 'UNAVAILABLE', 99, 99],
        '',
      ])
    },
  )

  test('clients share workers, and copies stand in for the collectives that a restart then spoils', async () => {
    const other = near.startClient()
    await other.connect(addresses)
    expect([await other.allReduce(), await client.allReduce()]).toEqual([
      [2, 2],
      [2, 2],
    ])
    await kill(workers[1])
    await startWorker(1)
    await connect(SHORT)
    expect([await client.allReduce(), await client.allReduce()]).toEqual([
      [2, 2],
      [2, 2],
    ])
    expect(client.child.output).toMatch(/^TensorFlow's collectives no longer work[^\n]*\n$/)
  })

  test('a client ends even though a worker is frozen', async () => {
    workers[0].kill('SIGSTOP')
    client.child.disconnect()
    await expect.poll(() => client.child.exitCode, { timeout: 60_000 }).toBe(0)
  })
})
