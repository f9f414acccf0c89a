import { spawnSync } from 'node:child_process'
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'

const ROOT = join(import.meta.dirname, '../..')
const STRICT = { strict: true, noEmit: true, module: 'nodenext', target: 'es2023', types: ['node'] }
let folder: string

function compile(config: object): string {
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config))
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc')
  const { stdout, stderr, status } = spawnSync(process.execPath, [tsc, '-p', folder], { encoding: 'utf8' })
  return `${stdout}${stderr}exit ${status}`
}

beforeAll(() => {
  // Under node_modules, the declarations find the packages that they import.
  const cache = join(ROOT, 'node_modules/.cache')
  mkdirSync(cache, { recursive: true })
  folder = mkdtempSync(join(cache, 'declarations-'))
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }')
  const compilerOptions = { emitDeclarationOnly: true, rootDir: ROOT, outDir: folder }
  const files = [join(ROOT, 'kernel/api/index.ts')]
  expect(compile({ extends: join(ROOT, 'tsconfig.json'), compilerOptions, include: [], files })).toBe('exit 0')
})

afterAll(() => rmSync(folder, { recursive: true, force: true }))

test('typical code compiles against the declarations, which are complete without the internals', () => {
  const program = readFileSync(join(import.meta.dirname, 'programs/typical.ts'), 'utf8')
  const hidden = ['// @ts-expect-error stand-ins are not offered', 'void tf.fft', '// @ts-expect-error', 'void xs.dims']
  const source = program.replace('../../../kernel/api/index.ts', './kernel/api/index.js') + hidden.join('\n')
  writeFileSync(join(folder, 'program.ts'), source)
  expect(compile({ compilerOptions: STRICT, files: ['program.ts'] })).toBe('exit 0')
})

test('the examples compile', () => {
  const files = readdirSync(join(ROOT, 'examples'))
  for (const file of files) copyFileSync(join(ROOT, 'examples', file), join(folder, file))
  expect(compile({ compilerOptions: { ...STRICT, paths: { tapescope: ['./kernel/api/index.d.ts'] } }, files })).toBe(
    'exit 0',
  )
})

test('every chained method has its doc comment in the declarations', () => {
  for (const family of ['algebra', 'assignment', 'conversion', 'elementwise', 'images', 'structure']) {
    const lines = readFileSync(join(folder, `kernel/api/methods/${family}.d.ts`), 'utf8').split(/\r?\n/)
    const members = [...lines.keys()].filter((index) => /^ {4}\w+[<(]/.test(lines[index]))
    expect(members.length).toBeGreaterThan(1)
    expect(members.filter((index) => !lines[index - 1].endsWith('*/')).map((index) => lines[index])).toEqual([])
  }
})

test('the same code runs, and fits its line', async () => {
  const { fitted, readings } = await import('./programs/typical.ts')
  expect(fitted).toEqual([expect.closeTo(2, 2), expect.closeTo(1, 2)])
  expect(readings).toEqual([1, 2, 3, 1, 4, 4])
})
