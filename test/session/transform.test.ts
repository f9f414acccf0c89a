import { runInNewContext } from 'node:vm'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { sites } from '../../kernel/debugger/sites.ts'
import { Probes } from '../../kernel/session/probes.ts'
import { compileCell } from '../../kernel/session/transform/cell.ts'
import { compileModule } from '../../kernel/session/transform/module.ts'

/** Runs a cell in a context of its own. `op` stands for a library call: it notes the site that is current. */
async function run(source: string) {
  const compiled = compileCell(source)
  const seen: string[] = []
  const names: string[] = []
  const note = () => seen.push(`${sites.get(sites.current)?.line}:${sites.get(sites.current)?.column}`)
  const tensor = { op: () => (note(), tensor) }
  const globals = {
    t: tensor,
    op: tensor.op,
    Layer: function () {
      note()
    },
    minimize: (loss: () => unknown) => (loss(), tensor.op()),
    ...Object.fromEntries(compiled.declared.map((name) => [name, undefined])),
  }
  const recorder = { name: <Value>(value: Value, name: string) => (value === tensor && names.push(name), value) }
  const host = { attention: new Int32Array(1), attend() {}, stopIfInterrupted() {}, recorder }
  const context = { declare() {}, seal() {}, named: (fn, value) => Object.defineProperty(fn, 'name', { value }) }
  const result = await runInNewContext(compiled.code, globals)(new Probes(host, 'cell', compiled.sites), context)
  return { value: result?.[0], seen, names }
}

async function expectSameAsJavaScript(source: string) {
  const expected = JSON.stringify(runInNewContext(`'use strict';${source}`))
  expect(JSON.stringify((await run(source)).value), source).toBe(expected)
}

describe('call sites', () => {
  test.each([
    ['a chain gets the line of each method', 't\n  .op(1)\n  .op()', ['2:4', '3:4']],
    ['arguments run first', 't.op(op(), t.op())', ['1:6', '1:14', '1:3']],
    ['types do not shift columns', 'const a: Array<number> = op<string>(1 as number)', ['1:26']],
    ['spread arguments', 'op(...[op()])', ['1:8', '1:1']],
    ['constructors', 'new Layer(op()); new Layer; new (Layer)', ['1:11', '1:5', '1:22', '1:34']],
    ['an object literal alone', '{ a: op() }', ['1:6']],
    ['the library goes on at its own site after a callback', 'minimize(() =>\n op())', ['2:2', '1:1']],
    ['and after a return', 'minimize(() => {\n if (op()) return op()\n})', ['2:6', '2:19', '1:1']],
    ['and after a bare return', 'minimize(() => {\n if (op()) return; else op()\n})', ['2:6', '1:1']],
    ['and after the end of the body', 'minimize(function () {\n op() // last\n})', ['2:2', '1:1']],
  ])('%s', async (_, source, expected) => {
    expect((await run(source)).seen).toEqual(expected)
  })
})

test.each([
  ['const h = op()', ['h']],
  ['let h; h = op()', ['h']],
  ['function f() { for (let i = 0; i < 1; i++) { const inner = op() } } f()', ['inner']],
  ['const { a, b: [c, d = t] } = { a: t, b: [t] }', ['a', 'c', 'd']],
  ['let a, b; (() => { [a, b] = [t, 1] })()', ['a']],
  ['new (class { constructor() { this.weights = op() } })', ['weights']],
])('%s names its tensors', async (source, expected) => {
  expect((await run(source)).names).toEqual(expected)
})

describe('instrumented code means what it meant', () => {
  test.each([
    'const o = { n: 1, get() { return this.n } }; [o.get(), (o.get)(), o["get"](), o?.get(), o.get?.()]',
    'let calls = 0; const o = null; [o?.a.b(calls++).c(), o?.(), calls]',
    'const count = (...a) => a.length; [count(), count(1,), count((1, 2)), count(...[1, 2], 3), count(/* ( */)]',
    'const f = () => {}, C = class {}; let g; g = function () {}; function h() {} [f.name, C.name, g.name, h.name]',
    'const early = later(); function later() { return 7 } early',
    'let n = 0\nconst add = () => n++\nadd()\n;[n] = [n + 10]\nn',
    'let s = ""; outer: for (const a of [1, 2]) for (const b of [1, 2]) { if (b > 1) continue outer; s += a } s',
    'let i = 0; do i++; while (i < 3); while (i++ < 5); for (;;) break; i',
    'let i = 0\ndo i++\nwhile (i < 3)\nif (i) for (const k in { a: 1 }) i += 1\nelse i = -1\ni',
    'for (var i = 0, j; i < 2; i++) { var { k } = { k: i } } for (var [p] of [[4]]); if (i) var q = 1; else var r; [i, j, k, p, q, r]',
    'function f() { return(1, 2) } function g() { return"a" } function h() { return\n1 } [f(), g(), h()]',
    'const f = () => ({ a: 1 }), g = () => (1, 2), h = (a) => (b) => a + b; [f(), g(), h(1)(2)]',
    'function f() { "use strict"\n return this } function g() { "use strict" } [f(), g()]',
    'function* count() { const sent = yield 1; return sent } const c = count(); [c.next(), c.next(5)]',
    'class A { static #n = 1; static { var local = A.#n; A.m = local } x = Math.abs(-2) } class B extends A { constructor() { super(); return } } [new B().x, A.m, typeof local]',
    'function f() { try { return 1 } finally { f.done = true } } [f(), f.done]',
    'const tag = (parts, ...v) => [parts, v]; tag`a${Math.abs(-1)}b`',
    'const make = () => class { v = 3 }; [new (make()), new (make())().v]',
    'let a = 1, b = 2; const r = ([a, b] = [b, a]); ({ a = 9 } = {}); [a, b, r]',
    'function f() { const local = 4; return eval("local") } f()',
    'const {} = {}, [] = []; let u; u ??= Math.max(1); switch (u) { case 1: u = Math.abs(-5) } u',
    '1 + 1 // a comment at the end',
    '(1, 2);;',
  ])('%s', expectSameAsJavaScript)

  test('random expressions make the same calls in the same order', async () => {
    const { expression } = fc.letrec<{ expression: string }>((tie) => {
      const inner = tie('expression')
      const shapes = [
        (a, b) => `f(${a}, ${b})`,
        (a, b) => `o.m(${a})?.toFixed?.(f(${b}) & 1).length`,
        (a, b) => `o.none?.(${a}, ...[${b}])`,
        (a, b) => `(${a}, ${b})`,
        (a, b) => `((x) => ${a})(${b})`,
        (a, b) => `(function(){if(${a})return;const y=${b};return y})()`,
        (a, b) => `(v = ${a}) + ([v] = [${b}])[0]`,
        (a, b) => `new K(${a}).n + f(...[${b}])`,
        (a, b) => `(()=>{for(const{z=${a}}of[{}])return ${b}})()`,
      ]
      const compound = fc.tuple(fc.constantFrom(...shapes), inner, inner).map(([shape, a, b]) => shape(a, b))
      return {
        expression: fc.oneof({ maxDepth: 4 }, fc.constantFrom('0', '1', 'v', 'f()', 'o.m()'), compound, compound),
      }
    })
    const setUp = `let v = 2; const log = []; const f = (...a) => log.push(a); const o = { k: 3, m(x) { return f(this.k, x) } }
      class K { constructor(n) { this.n = f(n) } };`
    const property = fc.asyncProperty(expression, (code) => expectSameAsJavaScript(`${setUp}[${code}, v, log]`))
    await fc.assert(property, { seed: 1, numRuns: 150 })
  })
})

test('TypeScript syntax is removed or compiled', async () => {
  const source = `
    enum Colour { Red, Green = 5 }
    interface Shape { sides: number }
    namespace Types { export type N = number }
    abstract class Base<T> { constructor(protected readonly value: T) {} abstract read(): T }
    export class Box extends Base<number> { read(): number { return this.value! } }
    export function twice(a: number): number
    export function twice(a: any) { return a * 2 }
    export const square = { sides: <number>4 } satisfies Shape
    export { square as shape }
    export default 3;
    [Colour.Green, twice(new Box(2).read()), square.sides, await Promise.resolve(1)].join()`
  expect((await run(source)).value).toBe('5,4,4,1')
})

test.each([
  ['const a: number = 1\nconst b = )', 2, 11],
  ['let a: string; let a', 1, 20],
  ['\n  namespace N { export const a = ) }', 2, 34],
])('the syntax error in %j has a position', (source, line, column) => {
  expect(() => compileCell(source)).toThrow(expect.objectContaining({ position: { line, column } }))
})

test('rewriting keeps every line where it was', () => {
  const source = 'import {\n  a,\n  type B,\n} from "m"\ninterface C {\n  c: B\n}\nexport const d = a\nmarker()'
  for (const { code } of [compileCell(source), compileModule(source, 'probes', 'module.ts')]) {
    expect(code.split('\n').findIndex((line) => line.includes('marker'))).toBe(8)
  }
})
