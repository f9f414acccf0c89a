import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Locator } from 'playwright'
import { expect, onTestFinished, test } from 'vitest'
import { FILES_PATH } from '../../shared/protocol/files.ts'
import { notebookText, serve } from '../server/served.ts'
import { openPage, PATIENTLY } from './harness.ts'

const textOf = (locator: Locator) => expect.poll(() => locator.innerText(), PATIENTLY)

async function openFiles(given: Record<string, string | Buffer>) {
  const server = await serve(
    { 'a.ipynb': notebookText(['globalThis.runs = (globalThis.runs ?? 0) + 1']), ...given },
    'a.ipynb',
  )
  onTestFinished(() => server.close())
  const workbench = await openPage(server)
  const { page } = workbench
  await page.getByRole('button', { name: 'Files', exact: true }).click()
  const files = page.getByRole('complementary', { name: 'Files' })
  const link = (name: string) => files.getByRole('list', { name: 'In this folder' }).getByText(name, { exact: true })
  const openInTab = async (name: string) =>
    (await Promise.all([page.context().waitForEvent('page'), link(name).click()]))[0]
  const contentOf = (name: string) => expect.poll(() => readFileSync(join(server.folder, name), 'utf8'), PATIENTLY)
  return { ...workbench, files, link, openInTab, contentOf }
}

test('notebooks are made, renamed and switched between, and each keeps its kernel until it is shut down', async () => {
  const { page, server, files, link, output, runAll, problems } = await openFiles({})
  await runAll()
  await files.getByRole('button', { name: 'New', exact: true }).click()
  await page.getByRole('menuitem', { name: 'New notebook' }).click()
  await page.waitForURL(/Untitled/)
  await link('Untitled.ipynb').press('F2')
  // The list is fetched again after a refusal. A name that is entered before it has come must not be dropped.
  let releaseListings!: () => void
  const released = new Promise<void>((resolve) => (releaseListings = resolve))
  await page.route(
    (url) => url.pathname === FILES_PATH,
    async (route) => {
      if (route.request().method() === 'GET') await released
      await route.continue()
    },
  )
  await page.keyboard.type('a\n')
  await textOf(files.getByRole('alert')).toContain('a.ipynb exists already')
  expect(problems.splice(0)).toEqual([expect.stringContaining('status of 412')])
  await page.keyboard.type(' & b\n')
  releaseListings()
  await page.waitForURL((url) => url.searchParams.get('notebook') === 'a & b.ipynb')
  expect(readdirSync(server.folder).filter((name) => !name.startsWith('.'))).toEqual(['a & b.ipynb', 'a.ipynb'])

  await link('a.ipynb').click()
  await page.waitForURL(/notebook=a.ipynb/)
  await runAll()
  expect(await output(1).innerText()).toBe('2')
  await files.getByRole('button', { name: 'Shut down a & b.ipynb' }).click()
  await textOf(files.getByRole('region', { name: 'Running' }).getByRole('list')).toBe('a.ipynb')
})

test('files are uploaded, replaced only on request, duplicated, downloaded and deleted, and a tape opens', async () => {
  const tape = readFileSync('test/tape-file/fixtures/version-1.tape')
  const { page, files, link, openInTab, contentOf } = await openFiles({ 'data.bin': 'old' })
  const upload = async (given: Record<string, string | Buffer>) => {
    const [chooser] = await Promise.all([
      page.waitForEvent('filechooser'),
      files.getByRole('button', { name: 'Upload' }).click(),
    ])
    await chooser.setFiles(Object.entries(given).map(([name, it]) => ({ name, mimeType: '', buffer: Buffer.from(it) })))
  }
  const answer = (name: string) => page.getByRole('dialog').getByRole('button', { name }).click()
  const choose = async (file: string, name: string) => {
    await link(file).press('ArrowRight')
    await page.getByRole('menuitem', { name }).click()
  }
  await upload({ 'data.bin': 'refused', '<b>run.tape': tape })
  await answer('Cancel')
  await link('<b>run.tape').waitFor()
  await contentOf('data.bin').toBe('old')
  await upload({ 'data.bin': 'new' })
  await answer('Replace')
  await contentOf('data.bin').toBe('new')

  await choose('data.bin', 'Duplicate')
  const [download] = await Promise.all([page.waitForEvent('download'), choose('data copy.bin', 'Download')])
  expect([download.suggestedFilename(), readFileSync(await download.path(), 'utf8')]).toEqual(['data copy.bin', 'new'])
  await link('data copy.bin').press('Delete')
  await answer('Delete')
  await link('data copy.bin').waitFor({ state: 'detached' })

  const viewer = await openInTab('<b>run.tape')
  await viewer.getByRole('tab', { name: 'Ops' }).click()
  await viewer.getByRole('row').nth(1).waitFor()
})

test('a script is edited in a page of its own, which keeps its line breaks and asks before it overwrites', async () => {
  const { server, openInTab, contentOf } = await openFiles({ 'model.ts': '\uFEFFone\r\n' })
  const editor = await openInTab('model.ts')
  await editor.getByRole('textbox').press('ControlOrMeta+End')
  await editor.keyboard.type('two')
  await contentOf('model.ts').toBe('\uFEFFone\r\ntwo')
  await textOf(editor.getByRole('status', { name: 'File' })).toBe('saved')

  writeFileSync(join(server.folder, 'model.ts'), 'from elsewhere')
  await editor.keyboard.type('!')
  await editor.getByRole('button', { name: 'Load the file' }).click()
  await textOf(editor.getByRole('textbox')).toBe('from elsewhere')
  await contentOf('model.ts').toBe('from elsewhere')
})

test("Markdown shows the folder's images, and its links open files and go to headings", async () => {
  const markdown = `![drawing](<art/a b.svg>) ![outside](../../secret.png)

[next](../a.ipynb) [script](model.ts) [site](https://example.com/) [down](#The-end)`
  const server = await serve({
    'a.ipynb': notebookText(['// the other notebook']),
    'deep/b.ipynb': notebookText([{ markdown }, '\n'.repeat(80), { markdown: '## The end' }]),
    'deep/art/a b.svg': '<svg xmlns="http://www.w3.org/2000/svg" width="33" height="9"/>',
  })
  onTestFinished(() => server.close())
  const { page, problems } = await openPage({ ...server, url: server.url.replace('welcome.ipynb', 'deep/b.ipynb') })
  expect(await page.getByRole('img', { name: 'drawing' }).evaluate((it: any) => it.decode().then(() => it.width))).toBe(
    33,
  )
  await page.locator('[title*="outside the served folder"]').getByText('[image not loaded: outside]').waitFor()
  expect(problems.splice(0)).toEqual([expect.stringContaining('status of 400')])

  const link = (name: string) => page.getByRole('link', { name, exact: true })
  expect(await link('script').getAttribute('href')).toContain('text=deep%2Fmodel.ts')
  expect(await link('site').getAttribute('href')).toBe('https://example.com/')
  const [next] = await Promise.all([page.context().waitForEvent('page'), link('next').click()])
  await next.getByText('// the other notebook').waitFor()
  await link('down').click()
  await expect
    .poll(async () => (await page.getByRole('heading', { name: 'The end' }).boundingBox())!.y, PATIENTLY)
    .toBeLessThan(600)
})
