import { afterAll, expect, test } from 'vitest'
import { freeLoopbackAddresses, kill, killAll, Machine } from '../tensorflow/network.ts'
import { describeUnless, NO_LIBRARY } from '../tensorflow/support.ts'
import { openNotebook, PATIENTLY } from './harness.ts'

describeUnless(NO_LIBRARY, 'the Devices tab with a cluster', () => {
  afterAll(killAll)

  test('gives a worker a lane, and shows that it is lost while no cell runs', async () => {
    const spec = { worker: await freeLoopbackAddresses(1) }
    const worker = await new Machine().startWorker(spec, 0)
    const { tape, runAll } = await openNotebook([
      `const cluster = await tf.connectCluster(${JSON.stringify(spec)}, { timeoutMs: 60_000 })
const x = tf.randomNormal([64, 64])
const there = tf.device('/job:worker/task:0', () => x.matMul(x).tanh())
there.sum()`,
    ])
    await runAll()
    await tape.getByRole('tab', { name: 'Devices' }).click()
    await tape.getByRole('list', { name: 'Lanes' }).getByText('/job:worker/task:0').waitFor()
    const row = () =>
      tape
        .getByRole('table', { name: 'Devices' })
        .getByRole('row', { name: /job:worker/ })
        .innerText()
    await expect.poll(row, PATIENTLY).toContain(`alive ${spec.worker[0]}`)
    await kill(worker)
    await expect.poll(row, PATIENTLY).toMatch(/lost|unresponsive/)
  })
})
