import { runInNewContext } from 'node:vm'
import { expect, test } from 'vitest'
import type { Scope } from '../../kernel/debugger/provenance.ts'
import { scopes } from '../../kernel/debugger/scopes.ts'
import { Probes } from '../../kernel/session/probes.ts'
import { compileCell } from '../../kernel/session/transform/cell.ts'

const pathOf = (scope: Scope | undefined): string => (scope ? `${pathOf(scope.parent)}/${scope.name}` : '')

test.each([
  ['declarations and arrows', 'function a() { op(); return b() }\nconst b = () => op()\na(); op()', ['/a', '/a/b', '']],
  ['a bare return', 'function a() { if (op()) return; op() }\na(); op()', ['/a', '']],
  ['callbacks have no name', 'function a() { [1].map(() => { return op() }); op() }\na()', ['/a', '/a']],
  ['methods', 'class B { call() { this.mix() } mix() { op() } }\nnew B().call()', ['/B/mix']],
  ['a caught error', 'function a() { throw 1 }\nfunction b() { try { a() } catch {op()} }\nb(); op()', ['/b', '']],
  ['finally', 'const a = () => no()\ntry { try { a() } finally { op() } } catch {}', ['']],
  ['a rejection', 'const a = () => no()\nawait (async () => a())().catch(() => {}); op()', ['']],
  ['generators', 'function* a() { op(); yield; op() }\nfor (const _ of a()) op()', ['', '', '']],
  ['deep recursion', 'const a = (n) => (n ? a(n - 1) : op())\na(500); op()', ['/a'.repeat(48), '']],
])('an op knows the named functions around it: %s', async (_, source, expected) => {
  const { code, declared, sites } = compileCell(source)
  const seen: string[] = []
  const globals = {
    op: () => seen.push(pathOf(scopes.current())),
    ...Object.fromEntries(declared.map((name) => [name, undefined])),
  }
  const recorder = { name: <Value>(value: Value) => value }
  const host = { attention: new Int32Array(1), attend() {}, stopIfInterrupted() {}, recorder }
  const context = { declare() {}, seal() {}, named: (fn) => fn }
  await runInNewContext(code, globals)(new Probes(host, 'cell', sites), context)
  expect(seen).toEqual(expected)
})
