// Runs each page's code as the cells of a notebook in an empty folder. docs/contributing.md has the conventions.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, afterEach, expect, test, vi } from 'vitest'
import { setSeed } from '../../kernel/api/index.ts'
import { Session } from '../../kernel/session/session.ts'
import { codeBlocksOf, isGenerated, PAGES, ROOT } from './manual.ts'

/** Its samples are faults on purpose, and test/findings/ checks that each raises its own kind. */
const FAULTY = 'docs/findings.md'
const samples = PAGES.filter((page) => !isGenerated(page) && page !== FAULTY)
  .map((page) => ({ page, blocks: codeBlocksOf(page, ['ts', 'js', 'typescript', 'javascript']) }))
  .filter(({ blocks }) => blocks.length > 0)
const optsOut = ({ code }) => code.startsWith('// Needs ')

const folder = mkdtempSync(join(tmpdir(), 'tapescope-manual-'))
let seen = { text: '', errors: [] as string[], findings: [] as string[] }
let runs = 0
const session = new Session({
  folder,
  emit(event) {
    if (event.type === 'tape' && event.event.type === 'run' && event.event.run.source === `cell-${runs}`) {
      seen.findings = event.event.run.findings?.map(({ message }) => message) ?? []
    }
    if (event.type !== 'output') return
    if (event.output.output_type === 'error') seen.errors.push(event.output.evalue)
    if ('data' in event.output) seen.text += `${event.output.data['text/plain'] as string}\n`
  },
})
vi.spyOn(console, 'log').mockImplementation((...parts) => void (seen.text += `${parts.join(' ')}\n`))

afterEach(() => {
  for (const [name] of session.scope.entries()) Reflect.deleteProperty(globalThis, name)
})
afterAll(() => {
  process.chdir(ROOT)
  rmSync(folder, { recursive: true, force: true })
})

test.each(samples)('$page', async ({ page, blocks }) => {
  process.chdir(mkdtempSync(join(folder, 'page-')))
  setSeed(1)
  for (const { code, line } of blocks.filter((block) => !optsOut(block))) {
    seen = { text: '', errors: [], findings: [] }
    await session.execute({ run: ++runs, source: `cell-${runs}`, label: page, code, executionCount: runs })
    await new Promise(setImmediate)
    expect([...seen.errors, ...seen.findings], `${page}:${line}`).toEqual([])
    const promised = /\/\/ → (.+)\n$/.exec(code)?.[1]
    if (promised) expect(seen.text.replace(/\s+/g, ' '), `${page}:${line}`).toContain(promised)
  }
})

test('few samples opt out', () => {
  const all = samples.flatMap(({ blocks }) => blocks)
  expect(all.length).toBeGreaterThan(30)
  expect(all.filter(optsOut).length).toBeLessThan(all.length / 4)
})
