import { expect, onTestFinished, test } from 'vitest'
import { fixture } from '../graphdef/files.ts'
import { notebookText, serve } from '../server/served.ts'
import { openPage, PATIENTLY } from './harness.ts'

test('a frozen model opens from the file list into a notebook that differentiates it', async () => {
  const files = {
    'test.ipynb': notebookText(['1']),
    "it's.pb": fixture('dense.pb'),
    'cut.pb': fixture('dense.pb').subarray(0, 999),
  }
  const server = await serve(files, 'test.ipynb')
  onTestFinished(() => server.close())
  const { page, tape, output, runAll, problems } = await openPage(server)
  await page.getByRole('button', { name: 'Files' }).click()
  await page.getByText('cut.pb').click()
  await page.getByText(/damaged or cut short/).waitFor()
  expect(problems.splice(0)).toEqual([expect.stringContaining('status of 400')])
  await page.goto(server.url)
  await page.getByText("it's.pb").click()
  await page.getByRole('heading', { name: 'A frozen TensorFlow model' }).waitFor()

  await runAll()
  await expect.poll(() => output(1).innerText(), PATIENTLY).toMatch(/'x:0'.*'Identity:0'.*variables: 4/s)
  await tape.getByRole('row', { name: /dense_1\/kernel.*rms.*f32\[6,8\]/ }).waitFor()
})
