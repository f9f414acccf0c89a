import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { BIN, notebookText, removeFolder, temporaryFolder } from '../server/served.ts'

async function run(args: string[], files: Record<string, string>) {
  const cwd = temporaryFolder(files)
  onTestFinished(() => removeFolder(cwd))
  const result = await new Promise<{ status: unknown; stdout: string; stderr: string }>((resolve) => {
    execFile(process.execPath, [BIN, 'run', ...args], { cwd }, (error, stdout, stderr) => {
      resolve({ status: error?.code ?? 0, stdout, stderr })
    })
  })
  return { ...result, report: () => JSON.parse(readFileSync(join(cwd, 'out.json'), 'utf8')) }
}

const FAULTY = {
  'norm.ts': 'export function norm(x: tf.Tensor) {\n  return x.square().sum().sqrt()\n}',
  'main.ts': "import { norm } from './norm.ts'\nconst w = tf.zeros([2])\ntf.grad(norm)(w)\nconsole.log('done')",
}

test('findings print after the output, and --check exits with 2', async () => {
  const { status, stdout, stderr, report } = await run(['main.ts', '--check', '--report', 'out.json'], FAULTY)
  expect({ status, stderr }).toEqual({ status: 2, stderr: '' })
  expect(stdout).toMatch(/^done\n\nNaN or Inf in the backward pass \[non-finite-backward\] at norm.ts:2:27\n/)
  expect(stdout).toMatch(/\n> 2 \| {3}return x.square\(\).sum\(\).sqrt\(\)\n {4}\| {27}\^\n\nFix: .*\n\n1 finding\n$/)
  const [message, hint] = [expect.stringContaining('`sqrt` at 0'), expect.stringContaining('under the root')]
  expect(report()).toEqual({
    version: 1,
    findings: [
      { kind: 'non-finite-backward', op: 'Sqrt', file: 'norm.ts', line: 2, column: 27, sources: ['w'], message, hint },
    ],
  })
})

test('a report has every field of version 1', async () => {
  const { report } = await run(['main.ts', '--report', 'out.json'], FAULTY)
  const stored = JSON.parse(readFileSync(new URL('fixtures/report-1.json', import.meta.url), 'utf8'))
  const wording = { message: expect.any(String), hint: expect.any(String) }
  expect(report()).toMatchObject({ ...stored, findings: stored.findings.map((it) => ({ ...it, ...wording })) })
})

test('--ignore leaves a kind out of everything', async () => {
  const args = ['main.ts', '--check', '--report', 'out.json', '--ignore', 'vanishing,non-finite-backward']
  const { status, stdout, report } = await run(args, FAULTY)
  expect([status, stdout, report()]).toEqual([0, 'done\n', { version: 1, findings: [] }])
})

test('an uncaught error exits with 1, and the report names the cell', async () => {
  const cells = ['const w = tf.variable(2)', '\ntf.train.sgd(1).minimize(() => w.floor())']
  const { status, stderr, report } = await run(['a.ipynb', '--check', '--report', 'out.json'], {
    'a.ipynb': notebookText(cells),
  })
  expect(status).toBe(1)
  expect(stderr).toContain('`floor`, which has no derivative')
  expect(report().findings).toMatchObject([{ kind: 'disconnected', cause: 'non-differentiable', cell: 2, line: 2 }])
})

test('the welcome notebook has no findings', async () => {
  const welcome = fileURLToPath(new URL('../../notebooks/welcome.ipynb', import.meta.url))
  expect(await run([welcome, '--check'], {})).toMatchObject({ status: 0, stdout: expect.stringContaining('accuracy') })
})

test('without --check a finding is no failure, even if the program exits by itself', async () => {
  const files = { ...FAULTY, 'main.ts': `${FAULTY['main.ts']}\nprocess.exit()` }
  const { status, report } = await run(['main.ts', '--report', 'out.json'], files)
  expect([status, report().findings.length]).toEqual([0, 1])
})

test.each([
  [['--report', 'none/out.json'], 'its folder does not exist'],
  [['--report', 'main.ts'], 'is the program itself'],
  [['--ignore', 'nan'], 'The kinds are disconnected, '],
])('%j is refused before the program runs', async (args, message) => {
  const { status, stdout, stderr } = await run(['main.ts', ...args], FAULTY)
  expect([status, stdout]).toEqual([1, ''])
  expect(stderr).toContain(message)
})
