/** Where workers and clients listen, on a machine with no way out. */
import { once } from 'node:events'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { kill, killAll, Machine, NO_NAMESPACES } from './network.ts'
import { describeUnless } from './support.ts'

describeUnless(NO_NAMESPACES, 'listening', () => {
  let machine: Machine
  beforeAll(async () => {
    machine = await Machine.create()
  })
  afterAll(killAll)

  test.for([
    ['localhost:2222', '127.0.0.1:2222'],
    ['[::1]:2222', '[::1]:2222'],
  ])('a worker at %s listens on %s alone, and ends at SIGTERM', async ([address, bound], { skip }) => {
    if (address.includes('::') && !machine.shell('ip address').includes('::1')) skip('this system has no IPv6')
    const worker = await machine.startWorker({ cluster: { worker: [address] } }, 0)
    expect(machine.listeners()).toEqual([bound])
    expect(worker.output).toMatch(/^Worker \/job:worker\/task:0 is listening on [^\n]*\n$/)
    worker.kill('SIGTERM')
    expect(await once(worker, 'exit')).toEqual([0, null])
    expect(machine.listeners()).toEqual([])
  })

  test('a worker needs the flag to listen on every interface', async () => {
    await expect(machine.startWorker({ worker: ['0.0.0.0:2222'] }, 0)).rejects.toThrow(/code 1.*--listen-everywhere/)
    const worker = await machine.startWorker({ worker: ['127.0.0.1:2222'] }, 0, '--listen-everywhere')
    expect(machine.listeners()).toEqual([expect.stringMatching(/^(\*|\[::\]|0\.0\.0\.0):2222$/)])
    await kill(worker)
  })

  test('a client listens where it is told, and not at all where that cannot be enforced', async () => {
    const spec = { worker: ['127.0.0.1:2222'] }
    await machine.startWorker(spec, 0)
    await expect(machine.startWorker(spec, 0)).rejects.toThrow(/127.0.0.1:2222: another program listens there/)
    await expect(machine.startWorker({ worker: ['10.7.0.9:2222'] }, 0)).rejects.toThrow(/no such address/)

    const client = machine.startClient()
    const connect = (options) => client.connect(spec.worker, options)
    await connect({ address: '127.0.0.5:3000' })
    await client.run((it) => void (it.kept = it.on(0, () => it.tf.add(1, 2))))
    // The second connection needs the port of the first.
    await connect({ address: '127.0.0.5:3000' })
    expect(machine.listeners()).toEqual(['127.0.0.1:2222', '127.0.0.5:3000'])
    expect(await client.run((it) => it.kept.item())).toBe(3)

    await client.run(() => void Object.defineProperty(process, 'platform', { value: 'darwin' }))
    await expect(connect({})).rejects.toThrow(/cannot be kept to 127.0.0.1.*listenEverywhere: true/)
    await connect({ address: '127.0.0.1:3001', listenEverywhere: true })
    expect(machine.listeners()).toContainEqual(expect.stringMatching(/^(\*|\[::\]|0\.0\.0\.0):3001$/))

    await kill(client.child)
    await expect.poll(() => machine.listeners(), { timeout: 60_000 }).toEqual(['127.0.0.1:2222'])
  })
})
