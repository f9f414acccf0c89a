// Runs each lesson once with `tapescope run`: as it is shipped, and then its solution and its check again.
import { execFile } from 'node:child_process'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import katex from 'katex'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { provideLesson } from '../../kernel/server/files/lessons.ts'
import { LanguageService } from '../../kernel/server/language/service.ts'
import { LESSONS } from '../../shared/lessons.ts'
import { newCell } from '../../shared/notebook/document.ts'
import { parseNotebook, serializeNotebook } from '../../shared/notebook/ipynb.ts'
import { BIN, removeFolder, temporaryFolder } from '../server/served.ts'

const SHIPPED = 'notebooks/lessons'

/** The faults that the lessons commit on purpose, each as its cell's id and its kind. */
const INTENDED_FINDINGS: Record<string, string[]> = {
  '03-tensors.ipynb': ['trap suspicious-broadcast'],
  '05-higher-orders.ipynb': ['rates exploding'],
  '06-custom-gradients.ipynb': ['overflow non-finite-forward', 'wrong wrong-custom-gradient'],
  '08-depth.ipynb': ['sigmoid vanishing', 'relu exploding'],
  '09-sequences.ipynb': ['recurrent vanishing'],
  '10-clinic.ipynb': [
    'spread left-the-tape',
    'peak non-differentiable',
    'surprise non-finite-forward',
    'guarded non-finite-backward',
    'distance non-finite-backward',
  ],
}

const textOf = ({ outputs = [] }) => outputs.flatMap(({ text, data }) => text ?? data['text/plain']).join('')

let language: LanguageService
beforeAll(() => void (language = new LanguageService(join(process.cwd(), SHIPPED))))
afterAll(() => language.stop())

test('the list has every lesson that is shipped', () => {
  expect(LESSONS.map(({ file }) => file)).toEqual(
    readdirSync(SHIPPED)
      .filter((name) => name.endsWith('.ipynb'))
      .sort(),
  )
})

describe.each(LESSONS)('$file', ({ file, title }) => {
  const stored = readFileSync(join(SHIPPED, file), 'utf8')
  const notebook = parseNotebook(stored)
  const sourceOf = (id: string) => notebook.cells.find((cell) => cell.id === id)!.source
  const prose = notebook.cells.filter(({ type }) => type === 'markdown')
  const cells = [
    ...notebook.cells,
    newCell('solved', 'code', /```ts\n(.*?)```/s.exec(sourceOf('solution'))![1]),
    newCell('check-again', 'code', sourceOf('check')),
  ]
  let printed: Map<string, string>
  let findings: { cellId: string; kind: string; cause?: string; message: string }[]

  beforeAll(async () => {
    // It gets only the files that the list says it needs.
    const folder = temporaryFolder()
    const copy = await provideLesson(folder, file)
    writeFileSync(copy, serializeNotebook({ ...notebook, cells }))
    const options = ['--output', 'ran.ipynb', '--report', 'report.json']
    await promisify(execFile)(process.execPath, [BIN, 'run', copy, ...options], { cwd: folder })
    const read = (name: string) => JSON.parse(readFileSync(join(folder, name), 'utf8'))
    printed = new Map(read('ran.ipynb').cells.map((cell) => [cell.id, textOf(cell)]))
    findings = read('report.json').findings
    return () => removeFolder(folder)
  })

  test('is stored under its title, with no outputs or tapes', () => {
    expect(notebook.cells[0].source.split('\n')[0]).toBe(`# ${title}`)
    for (const { outputs = [], metadata } of JSON.parse(stored).cells) expect([outputs, metadata]).toEqual([[], {}])
  })

  test('has just the findings that it means to', () => {
    const found = findings.map(({ cellId, kind, cause }) => `${cellId} ${cause ?? kind}`)
    expect(found).toEqual(INTENDED_FINDINGS[file] ?? [])
  })

  test('has an exercise that fails as it is, and passes with the solution', () => {
    expect(printed.get('check')).toMatch(/Not yet\. (?!Your code threw)/)
    expect(printed.get('check')).not.toContain('Solved')
    expect(printed.get('check-again')).toContain('✓ Solved.')
  })

  test('has in bold only numbers that the code cell above gives', () => {
    for (const cell of prose) {
      const above = cells.slice(0, cells.indexOf(cell)).findLast(({ type }) => type === 'code')
      const messages = findings.filter(({ cellId }) => cellId === above?.id).map(({ message }) => message)
      const given = [printed.get(above?.id ?? ''), ...messages].join(' ').match(/(?<![\w.])-?\d+(\.\d+)?(e[+-]?\d+)?/g)
      for (const [, stated, decimals = ''] of cell.source.matchAll(/\*\*(−?\d+(?:\.(\d+))?)\*\*/g)) {
        const rounded = given?.map((number) => Number(number).toFixed(decimals.length))
        expect(rounded, `in the cell ${cell.id}`).toContain(stated.replace('−', '-'))
      }
    }
  })

  test('has no type errors, and no errors in its maths', async () => {
    const code = cells.filter(({ type }) => type === 'code')
    expect(await language.ask(cells, { type: 'check', cells: code.map(({ id }) => id) })).toEqual(code.map(() => []))
    for (const { source } of prose) {
      for (const [, , tex] of source.replace(/`.*?`/g, '').matchAll(/(\$\$?)(.+?)\1/gs))
        expect(() => katex.renderToString(tex)).not.toThrow()
    }
  })
})
