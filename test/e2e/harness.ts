// Drives the built product in Chromium: a real server, a real kernel and a real page. Run `npm run build` first.
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright'
import { afterAll, expect, onTestFinished } from 'vitest'
import { type CellSource, notebookText, PATIENTLY, serve, type Served } from '../server/served.ts'
import { launchChromium } from './chromium.ts'

export { PATIENTLY }

let browser: Promise<Browser> | undefined
afterAll(async () => {
  await (await browser)?.close()
  browser = undefined
})

export interface Workbench {
  readonly page: Page
  readonly server: Served
  /** The region named "Tape". */
  readonly tape: Locator
  /** The errors that the page has logged. Any that are left when the test ends fail it. */
  readonly problems: string[]
  /** Code cells count from 1, as in their labels. */
  readonly cell: (number: number) => Locator
  readonly output: (number: number) => Locator
  /** Replaces a cell's text. */
  readonly write: (number: number, source: string) => Promise<void>
  /** Presses "Run all", and waits until the run has ended and the tape has caught up with it. */
  readonly runAll: () => Promise<void>
}

/** Opens one more page on a server. The test fails if the page throws, logs an error, or asks another host for anything. */
export async function openPage(server: Served, options: BrowserContextOptions = {}): Promise<Workbench> {
  const context = await (
    await (browser ??= launchChromium())
  ).newContext({
    viewport: { width: 1280, height: 720 },
    ...options,
  })
  context.setDefaultTimeout(PATIENTLY.timeout)
  const page = await context.newPage()
  const problems: string[] = []
  page.on('pageerror', (error) => problems.push(error.stack ?? error.message))
  page.on('console', (message) => {
    if (message.type() === 'error' && !message.text().startsWith('WebSocket connection')) problems.push(message.text())
  })
  page.on('request', (request) => {
    const { protocol, host } = new URL(request.url())
    if (protocol.startsWith('http') && host !== new URL(server.url).host) problems.push(`Fetched ${request.url()}`)
  })
  onTestFinished(async () => {
    await context.close()
    expect(problems).toEqual([])
  })
  await page.goto(server.url)

  const cell = (number: number) => page.getByRole('article', { name: `cell ${number}`, exact: true })
  return {
    page,
    server,
    problems,
    tape: page.getByRole('region', { name: 'Tape', exact: true }),
    cell,
    output: (number) => cell(number).getByRole('group', { name: 'Output' }),
    write: (number, source) => cell(number).getByRole('textbox').fill(source),
    async runAll() {
      const button = page.getByRole('button', { name: 'Run all' })
      await button.and(page.locator(':enabled')).waitFor()
      // Watching starts before the click, because a short run is over before anyone could poll for it.
      const run = await page.evaluateHandle(() => {
        const state = { started: false }
        new MutationObserver(
          (changes) => (state.started ||= changes.some(({ target }) => target.nodeName === 'ARTICLE')),
        ).observe(document.body, {
          subtree: true,
          attributeFilter: ['aria-busy'],
        })
        return state
      })
      await button.click()
      await page.waitForFunction(
        (state) => state.started && !document.querySelector(':is(article, .tape-view)[aria-busy=true]'),
        run,
      )
    },
  }
}

/** Serves a notebook with these cells, or the welcome notebook, and opens it. All is closed when the test ends. */
export async function openNotebook(cells?: readonly CellSource[], options?: BrowserContextOptions) {
  const server = await (cells ? serve({ 'test.ipynb': notebookText(cells) }, 'test.ipynb') : serve())
  onTestFinished(() => server.close())
  return openPage(server, options)
}
