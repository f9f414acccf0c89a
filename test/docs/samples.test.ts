// Runs each page's code as the cells of a notebook in an empty folder. docs/contributing.md has the conventions.
import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { BIN, notebookText, removeFolder, temporaryFolder } from '../server/served.ts'
import { codeBlocksOf, isGenerated, PAGES, textOf, tokensOf } from './manual.ts'

/** Its samples are faults on purpose, and test/findings/ checks that each raises its own kind. */
const FAULTY = 'docs/findings.md'
const samples = PAGES.filter((page) => !isGenerated(page) && page !== FAULTY)
  .map((page) => ({ page, blocks: codeBlocksOf(page, ['ts', 'js', 'typescript', 'javascript']) }))
  .filter(({ blocks }) => blocks.length > 0)
const optsOut = ({ code }) => code.startsWith('// Needs ')

test.each(samples)('$page', ({ page, blocks }) => {
  const runnable = blocks.filter((block) => !optsOut(block))
  const cwd = temporaryFolder({ 'page.ipynb': notebookText(['tf.setSeed(1)', ...runnable.map(({ code }) => code)]) })
  onTestFinished(() => removeFolder(cwd))
  const args = [BIN, 'run', 'page.ipynb', '--check', '--output', 'ran.ipynb']
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, encoding: 'utf8' })
  expect(status, stdout + stderr).toBe(0)

  const [, ...cells] = JSON.parse(readFileSync(join(cwd, 'ran.ipynb'), 'utf8')).cells
  for (const [index, { code, line }] of runnable.entries()) {
    const shown = cells[index].outputs.flatMap(({ text, data }) => text ?? data['text/plain']).join('')
    expect(shown.replace(/\s+/g, ' '), `${page}:${line}`).toContain(/\/\/ → (.+)\n$/.exec(code)?.[1] ?? '')
  }
})

test('few samples opt out', () => {
  const all = samples.flatMap(({ blocks }) => blocks)
  expect(all.length).toBeGreaterThan(30)
  expect(all.filter(optsOut).length).toBeLessThan(all.length / 4)
})

test('a block that names a file quotes it', () => {
  const quotes = PAGES.flatMap(tokensOf).filter(({ type, info }) => type === 'fence' && info.includes('/'))
  expect(quotes.length).toBeGreaterThan(0)
  for (const { info, content } of quotes) expect(textOf(info.split(' ')[1]), info).toContain(content)
})
