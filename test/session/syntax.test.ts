// The syntax that takes more than removing types, in a cell, in a file that a cell imports, and in a script.
import { spawnSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { Client } from '../server/client.ts'
import { BIN, serve, type Served } from '../server/served.ts'

/** Each leaves its answer in `result`. */
const PROGRAMS: Record<string, [source: string, result: string]> = {
  decorators: [
    `const twice = (method: any) => function (this: any, ...args: any[]) { return 2 * method.apply(this, args) }
    const plusOne = () => ({ init: (value: number) => value + 1 })
    const tagged = (_: any, context: ClassDecoratorContext) => void (context.metadata.tag = context.name)
    @tagged class Box { @plusOne accessor size = 2; @twice area() { return this.size ** 2 } }
    const result = new Box().area() + Box[Symbol.metadata].tag`,
    '18Box',
  ],
  parameterDecorators: [
    `const seen: string[] = []
    const note = (_: any, key: string, index: number) => void seen.push(key + index)
    class Service { run(first: number, @note second: number) {} }
    const result = seen.join()`,
    'run1',
  ],
  using: [
    `const order: string[] = []
    const open = (name: string) => ({ [Symbol.dispose]: () => order.push(name), [Symbol.asyncDispose]: async () => order.push(name + '!') })
    async function work() { using a = open('a'); await using b = open('b'); for (using c of [open('c')]) order.push('body'); throw 1 }
    await work().catch(() => order.push('caught'))
    const result = order.join()`,
    'body,c,b!,a,caught',
  ],
  namespaces: [
    `namespace Geometry.Plane { export const sides = 3; export type Size = number }
    namespace Geometry { export function total(count: Plane.Size) { return count * Plane.sides } }
    function make() { return 1 }
    namespace make { export enum Kind { Small, Large } }
    import sides = Geometry.Plane.sides
    const result = [Geometry.total(2), make.Kind[1], make(), sides].join()`,
    '6,Large,1,3',
  ],
  hoisting: [
    `const result = base('/a/b')
    import {
      basename as base,
    } from 'node:path'; import 'node:os'`,
    'b',
  ],
  importRequire: [`import path = require('node:path')\nconst result = path.posix.join('a', 'b')`, 'a/b'],
  types: [
    `const enum Bits { One = 1, Four = One << 2 }
    declare const absent: number
    declare global { var elsewhere: string }
    interface Box<in out T> { value: T }
    const first = <const T extends readonly unknown[],>(items: T) => items[0]
    abstract class Shape { declare kind: string; constructor(private readonly size = Bits.Four) {} get area() { return this.size } }
    class Square extends Shape { accessor side = 2; static #count = 1; static has(it: object) { return #count in it } }
    const result = [(first<[1]>)([1]), new Square().area, new Square().side, Square.has(Square)].join()`,
    '1,4,2,true',
  ],
}

let server: Served
let page: Client
const write = (name: string, text: string) => writeFileSync(join(server.folder, name), text)

beforeAll(async () => {
  const files = Object.entries(PROGRAMS).map(([name, [source]]) => [`${name}.ts`, `${source}\nexport { result }`])
  server = await serve(
    {
      ...Object.fromEntries(files),
      'older/tsconfig.json':
        '{ "compilerOptions": { "experimentalDecorators": true, "jsx": "react", "jsxFactory": "h" } }',
      'older/a.ts': 'export let count = 0\nclass A { @((...args: any[]) => void (count = args.length)) m() {} }',
      'older/view.tsx': 'const h = (tag: string, _: any, text: string) => tag + text\nexport default <b>old</b>',
      'assigned.cts': 'export = { n: 7 }',
    },
    'new.ipynb',
  )
  page = await Client.connect(server.url)
})
afterAll(() => server.close())

describe.each(Object.entries(PROGRAMS))('%s', (name, [source, result]) => {
  test('in a cell, which can run again', async () => {
    expect(await page.evaluate(source)).toBe('')
    expect(await page.evaluate(`${source}\nresult`)).toBe(`'${result}'`)
  })

  test('in an imported file', async () => {
    expect(await page.evaluate(`(await import('./${name}')).result`)).toBe(`'${result}'`)
  })
})

test('in a script', () => {
  write(
    'script.ts',
    `${PROGRAMS.decorators[0]}\n${PROGRAMS.using[0].replace('result', 'second')}\nconsole.log(result, second)`,
  )
  const { stdout, stderr } = spawnSync(process.execPath, [BIN, 'run', join(server.folder, 'script.ts')], {
    encoding: 'utf8',
  })
  expect(stdout, stderr).toBe(`${PROGRAMS.decorators[1]} ${PROGRAMS.using[1]}\n`)
})

test.each([
  ["import { count } from './older/a'; count", '3'],
  ["import view from './older/view'; view", "'bold'"],
  ["import assigned from './assigned.cts'; assigned.n", '7'],
])('%s', async (source, expected) => {
  expect(await page.evaluate(source)).toBe(expected)
})

test("a cell's own `using` ends with the cell, which keeps its variables and its result", async () => {
  const resource = "using file = { [Symbol.dispose]: () => console.log('closed') }\n"
  expect(await page.evaluate(`${resource}const kept = 4\nkept + 1`)).toBe('closed\n5')
  for (const last of ['const a = 1, b = 2', 'const { c } = { c: 1 }', 'class C {}', '']) {
    expect(await page.evaluate(resource + last), last).toBe('closed')
  }
  expect(await page.evaluate('kept + b')).toBe('6')
})

test('an enum or namespace that is run again drops its old members', async () => {
  await page.run('enum Colour { Red }\nnamespace Space { export const old = 1 }')
  await page.run('enum Colour { Blue = 1 }\nenum Colour { Green = 2 }')
  await page.run('namespace Space { export const fresh = 1 }')
  expect(await page.evaluate('[Colour, Space].flatMap(Object.keys).join()')).toBe("'1,2,Blue,Green,fresh'")
})

test('compiled code keeps its lines and names, in errors and in the tape', async () => {
  const { id, text, run } = await page.run(
    'namespace Model {\n  export function f() {\n    const hidden = tf.scalar(2).square()\n    return hidden.add(tf.ones([1, 2])).nope()\n  }\n}\nModel.f()',
  )
  expect(text).toMatch(/^TypeError: .*nope is not a function[^]*at Object.f \(cell \d+:4:40\)\n {4}at cell \d+:7:7$/)
  expect(run?.errorLine).toBe(4)
  const event = page.state.tape.findLast((it) => it.type === 'run' && it.run.source === id) as any
  const { recording } = (await page.askTape({ type: 'open', recording: event.run.recordings[0].id })) as any
  expect(recording.sites).toContainEqual({ source: id, line: 3, column: 33 })
  expect(recording.strings).toContain('hidden')
})

test("an op in the user's own file has that file's line in the tape", async () => {
  write('layer.ts', 'type Unused = 1\nexport function layer(x: tf.Tensor): tf.Tensor {\n  return x.tanh()\n}')
  const { id } = await page.run("import { layer } from './layer'\nlayer(tf.scalar(1))")
  const event = page.state.tape.findLast((it) => it.type === 'run' && it.run.source === id) as any
  const { recording } = (await page.askTape({ type: 'open', recording: event.run.recordings[0].id })) as any
  expect(recording.sites).toContainEqual({ source: expect.stringMatching(/layer\.ts$/), line: 3, column: 12 })
})

test.each([
  ['\nusing nothing = 5', /^TypeError: Object expected[^]*> 2 \| using/, 2],
  ['@sealed class A {}\nconst = 3', /^SyntaxError: /, 2],
  ["console.log('never')\n\nimport 'no-such-package'", /^Error: Cannot find/, 3],
])('%j fails at its line', async (source, message, line) => {
  const { text, run } = await page.run(source)
  expect(text).toMatch(message)
  expect(run?.errorLine).toBe(line)
})

describe('importing again', () => {
  test('picks up an edit at any depth, and runs only what depends on it', async () => {
    write(
      'top.ts',
      "import { middle } from './middle'\nimport { state } from './state'\nexport const top = () => [middle, state.turns++].join()",
    )
    write('middle.ts', "import './top'\nimport { leaf } from './leaf'\nexport const middle = leaf * 10")
    write('state.ts', 'export const state = { turns: 0 }')
    const cell = "import { top } from './top'; top()"
    for (const [turn, leaf] of [1, 2, 3].entries()) {
      write('leaf.ts', `export const leaf: number = ${leaf}`)
      expect(await page.evaluate(cell)).toBe(`'${leaf * 10},${turn}'`)
    }
    expect(await page.evaluate("top === (await import('./top')).top")).toBe('true')
  })

  test('picks up an edit to JSON and CommonJS', async () => {
    write('outer.cjs', "module.exports = require('./settings.json').n")
    for (const n of [1, 2]) {
      write('settings.json', `{ "n": ${n} }`)
      const cell = "import settings from './settings.json' with { type: 'json' }; settings.n + require('./outer.cjs')"
      expect((await page.evaluate(cell)).split('\n')).toContain(String(2 * n))
    }
  })

  test('tries a file that failed', async () => {
    write('needy.ts', "export { late } from './late'")
    expect(await page.evaluate("import { late } from './needy'; late")).toContain('Cannot find "./late"')
    write('late.ts', 'export const late = 5')
    expect(await page.evaluate("import { late } from './needy'; late")).toBe('5')
  })
})

test('an imported variable follows its module, until its name is declared again', async () => {
  write('counter.ts', 'export let steps = 0\nexport const step = () => void steps++')
  expect(await page.evaluate("import { steps, step } from './counter'; step(); steps")).toBe('1')
  expect(await page.evaluate('steps = 5')).toMatch(/^TypeError: Assignment to the import "steps"/)
  await page.run('step(); const steps = missing()')
  expect(await page.evaluate('step(); steps')).toBe('2')
})
