import { describe, expect, test } from 'vitest'
import { newCell, newNotebook } from '../../shared/notebook/document.ts'
import { applyEdit, type Edit, type EditedNotebook } from '../../shared/notebook/edits.ts'
import { namesOf } from '../../shared/notebook/names.ts'
import { staleCells } from '../../shared/notebook/staleness.ts'

const list = (names: Iterable<string>) => [...names].sort().join(' ')

test.each([
  ['const a = b, [c, , ...d] = e, { f, g: h, i = j, ...k } = l', 'a c d f h i k', 'b e j l', ''],
  ["import a, { b, c as d, type E } from 'x'; import * as f from 'y'", 'E a b d f', '', ''],
  ['function a(b, { c }) { const d = e; return b + c + d + a() }', 'a', 'e', ''],
  ['export class A<T> extends B { m(c: T) { return c + d } }', 'A', 'B d', ''],
  ['interface A { m(b: number): void }; type C<D> = (e: D) => void; enum F { G }', 'A C F', '', ''],
  ['for (const a of b) { var c = a; let d }\ntry {} catch (e) { e }', 'c', 'b', ''],
  ['const a = b => b + c, d = function e() { e() }', 'a d', 'c', ''],
  ['a.b.c; x = { d, e: f, g() {} }; `${h}`', '', 'a d f h', 'x'],
  ['a += 1; b++; --c; [d, { e }] = f; for (g of h); i.j = 1; k!', '', 'a b c f h i k', 'a b c d e g'],
  ['{ a, b: c }', '', 'a c', ''],
  ['const a = 1\nconst b = tf.add(a, \nconst c = 2', 'a b c', 'tf', ''],
  ['const θ = η * 2', 'θ', 'η', ''],
])('names in %j', (source, declared, read, assigned) => {
  const names = namesOf(source)
  expect([names.declared.keys(), names.read, names.assigned].map(list)).toEqual([declared, read, assigned])
})

describe('stale cells', () => {
  /** Runs all the cells, and then does each step: a number runs that cell again. */
  function after(sources: string[], ...steps: (number | Edit)[]) {
    let notebook: EditedNotebook = { ...newNotebook(), cells: sources.map((it, at) => newCell(`${at}`, 'code', it)) }
    let executionCount = 0
    for (const step of [...sources.keys(), ...steps]) {
      const started = (at: number): Edit => {
        return { type: 'started', cell: `${at}`, source: notebook.cells[at].source, executionCount: ++executionCount }
      }
      notebook = applyEdit(notebook, typeof step === 'number' ? started(step) : step)
    }
    return [...staleCells(notebook.cells)].map(([id, staleness]) => [id, ...Object.values(staleness)].join(' '))
  }
  const chain = ['const a = 1', 'const b = a + 1', 'b * 2', 'const unrelated = (a) => a']

  test('are those that read a new value, and those that read from them', () => {
    expect(after(chain)).toEqual([])
    expect(after(chain, 0)).toEqual(['1 rerun a 0', '2 upstream b 1'])
    expect(after(chain, 0, 1)).toEqual(['2 rerun b 1'])
    expect(after(chain, 0, 2)).toEqual(['1 rerun a 0', '2 upstream b 1'])
    expect(after(chain, 0, 1, 2)).toEqual([])
  })

  test('follow an edit, until it is taken back or the kernel ends', () => {
    const edit: Edit = { type: 'set-source', cell: '1', source: 'const b = 0' }
    expect(after(chain, edit)).toEqual(['1 edited', '2 upstream b 1'])
    expect(after(chain, edit, { ...edit, source: chain[1] })).toEqual([])
    expect(after(chain, edit, { type: 'kernel-ended' })).toEqual([])
  })

  test('stay so when their turn in the queue is cancelled', () => {
    const finished: Edit = { type: 'finished', cell: '1', ok: true }
    const queued: Edit = { type: 'queued', cell: '1', source: chain[1] }
    expect(after(chain, 0, finished, queued, { type: 'dequeued', cell: '1' })).toContain('1 rerun a 0')
  })

  test('a name that is used again further down changes nothing above', () => {
    const reused = ['const loss = 1', 'loss', 'const loss = 2', 'loss']
    expect(after(reused)).toEqual([])
    expect(after(reused, 2)).toEqual(['3 rerun loss 2'])
  })

  test('an assignment is a new value, but not to the cell that makes it', () => {
    expect(after(['let n = 0', 'n += 1', 'n'], 1)).toEqual(['2 rerun n 1'])
  })

  test("what a function reads from a later cell is its caller's input", () => {
    const cells = ['function f() { return g() }', 'function g() {}', 'f()']
    expect(after(cells)).toEqual([])
    expect(after(cells, 1)).toEqual(['2 rerun g 1'])
  })
})
