import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { parseNotebook } from '../../shared/notebook/ipynb.ts'
import { isRich, plainTextOf } from '../../shared/notebook/outputs.ts'
import { openSavedTape } from '../../shared/notebook/saved-tape.ts'
import { JUPYTER_PYTHON } from '../jupyter/python.ts'
import { validate } from '../server/nbformat.ts'
import { BIN, notebookText, removeFolder, temporaryFolder } from '../server/served.ts'

function folderWith(files: Record<string, string>) {
  const cwd = temporaryFolder(files)
  onTestFinished(() => removeFolder(cwd))
  const read = (name: string) => readFileSync(join(cwd, name), 'utf8')
  return {
    cwd,
    read,
    cellsOf: (name: string) => parseNotebook(read(name)).cells,
    run: (...args: string[]) => spawnSync(process.execPath, [BIN, 'run', ...args], { cwd, encoding: 'utf8' }),
  }
}

const textOf = ({ outputs }) => outputs.map(plainTextOf).join('')

test('--output saves each kind of output in its own cell, with tapes, in a file that Jupyter accepts', () => {
  const original = notebookText([
    { markdown: '# Title' },
    'console.log("out"); console.error("err"); void setTimeout(() => console.log("late"), 200)',
    'tf.grad((x) => x.square())(tf.scalar(3))',
    `plot({ loss: [4] }).append({ loss: 1 }); image(tf.ones([2, 2])); display([{ a: 1 }, { a: 2 }])
    for (const _ of progress(2));
    void slider({ label: 'k', min: 0, max: 2, value: 1 }, (k) => console.log('k is', k))`,
  ])
  const { cwd, run, read, cellsOf } = folderWith({ 'deep/a.ipynb': original })
  const { status, stdout, stderr } = run('deep/a.ipynb', '--output', 'out.ipynb')
  expect({ status, stderr }).toEqual({ status: 0, stderr: 'err\n' })
  expect(stdout).toMatch(/^out\n[^]*k is 1\n/)
  expect(read('deep/a.ipynb')).toBe(original)

  const [, printed, gradient, shown] = cellsOf('out.ipynb')
  expect([printed.executionCount, textOf(printed)]).toEqual([1, 'out\nerr\nlate\n'])
  expect(textOf(gradient)).toContain('6')
  expect(openSavedTape(gradient)!.runs[0].recordings[0].hasBackward).toBe(true)
  const forms = shown.outputs.filter(isRich).map(({ data }) =>
    Object.keys(data)
      .filter((it) => !it.includes('vnd.'))
      .sort(),
  )
  expect(forms).toEqual([
    ['image/svg+xml', 'text/plain'],
    ['image/png', 'text/plain'],
    ['text/html', 'text/plain'],
    ['text/plain'],
    ['text/plain'],
  ])
  expect(textOf(shown)).toMatch(/4 → 1[^]*k is 1/)
  if (JUPYTER_PYTHON) expect(validate([join(cwd, 'out.ipynb')])).toMatchObject({ status: 0 })
})

test('running a notebook again leaves no diff, tapes included', () => {
  const { run, read } = folderWith({ 'a.ipynb': readFileSync('notebooks/welcome.ipynb', 'utf8') })
  expect(run('a.ipynb', '--output', 'b.ipynb').status).toBe(0)
  expect(run('b.ipynb', '--output', 'c.ipynb').status).toBe(0)
  expect(read('b.ipynb')).toContain('"tape": ')
  expect(read('c.ipynb') === read('b.ipynb')).toBe(true)
})

test('after an error it has the error, and no output of an earlier run', () => {
  const notebook = JSON.parse(notebookText(['throw new RangeError("no")', '1']))
  Object.assign(notebook.cells[1], {
    execution_count: 9,
    outputs: [{ output_type: 'stream', name: 'stdout', text: 'old' }],
  })
  const { run, cellsOf } = folderWith({ 'a.ipynb': JSON.stringify(notebook) })
  expect(run('a.ipynb', '--output', 'a.ipynb').status).toBe(1)
  expect(cellsOf('a.ipynb')).toMatchObject([
    { outputs: [{ ename: 'RangeError', evalue: 'no' }] },
    { outputs: [], executionCount: null },
  ])
})

test('a notebook that was edited while it ran is not overwritten', () => {
  const { run, read, cellsOf } = folderWith({
    'a.ipynb': notebookText(['require("node:fs").writeFileSync("a.ipynb", "edited"); 7']),
  })
  expect(run('a.ipynb', '--output', 'a.ipynb')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('a.executed.ipynb'),
  })
  expect([read('a.ipynb'), textOf(cellsOf('a.executed.ipynb')[0])]).toEqual(['edited', '7\n'])
})

test.each([
  ['a.ts', 'b.ipynb', '--output is for notebooks'],
  ['a.ipynb', 'a.ts', 'must end in .ipynb'],
  ['a.ipynb', 'none/b.ipynb', 'its folder does not exist'],
])('%s to %s is refused before anything runs', (file, output, message) => {
  const { run } = folderWith({ 'a.ts': 'console.log(1)', 'a.ipynb': notebookText(['console.log(1)']) })
  expect(run(file, '--output', output)).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining(message),
  })
})
