import { readdirSync, readFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { join, posix } from 'node:path'
import { parseAst } from 'vite'
import { describe, expect, test } from 'vitest'

/** A folder may import itself and the rows above it. The UI imports only `shared`. */
const LAYERS = [
  ['shared'],
  ['kernel/runtime'],
  ['kernel/ops'],
  ['kernel/autodiff', 'kernel/devices'],
  ['kernel/graph'],
  ['kernel/api'],
  ['kernel/debugger'],
  ['kernel/session'],
  ['kernel/server', 'kernel/offline'],
  ['kernel/jupyter'],
  ['kernel/cli'],
]
const FOLDERS = [...LAYERS.flat(), 'ui']

const folderOf = (path) => FOLDERS.find((folder) => path.startsWith(`${folder}/`))
const rowOf = (folder) => LAYERS.findIndex((row) => row.includes(folder))

function importsOf(path, source = readFileSync(path, 'utf8')) {
  const found: { specifier: string; isType: boolean }[] = []
  const visit = (node) => {
    if (node === null || typeof node !== 'object') return
    if (typeof node.source?.value === 'string') {
      found.push({ specifier: node.source.value, isType: (node.importKind ?? node.exportKind) === 'type' })
    }
    Object.values(node).forEach(visit)
  }
  visit(parseAst(source, { lang: path.endsWith('x') ? 'tsx' : 'ts' }))
  return found.map(({ specifier, isType }) => ({
    specifier,
    isType,
    target: specifier.startsWith('.') ? posix.join(posix.dirname(path), specifier) : undefined,
  }))
}

function violations(path, source?) {
  const from = folderOf(path)
  return importsOf(path, source)
    .filter(({ specifier, target }) => {
      if (target === undefined) return (from === 'shared' || from === 'ui') && isBuiltin(specifier)
      const to = folderOf(target)
      if (to === from) return false
      return from === 'ui' ? to !== 'shared' : rowOf(to) < 0 || rowOf(to) >= rowOf(from)
    })
    .map(({ specifier }) => `${path} imports ${specifier}`)
}

const sources = ['shared', 'kernel', 'ui'].flatMap((root) =>
  readdirSync(root, { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => `${root}/${file.replaceAll('\\', '/')}`),
)

describe('imports between folders', () => {
  test('every source file is in a known folder', () => {
    expect(sources.length).toBeGreaterThan(100)
    expect(sources.filter((path) => folderOf(path) === undefined)).toEqual([])
  })

  test('point only toward the runtime', () => {
    expect(sources.flatMap((path) => violations(path))).toEqual([])
  })

  test.each([
    ['kernel/runtime/a.ts', "import { Mul } from '../ops/binary.ts'"],
    ['kernel/ops/a.ts', "const later = () => import('../api/index.ts')"],
    ['ui/a.tsx', "export type { Tensor } from '../kernel/runtime/tensor.ts'"],
    ['shared/a.ts', "import { readFileSync } from 'node:fs'"],
  ])('a breach in %s is noticed', (path, source) => {
    expect(violations(path, source)).toHaveLength(1)
  })

  test('the server never loads the native engine', () => {
    const loaded = new Set(sources.filter((path) => folderOf(path) === 'kernel/server'))
    for (const path of loaded) {
      for (const { target, isType } of importsOf(path)) if (target?.endsWith('.ts') && !isType) loaded.add(target)
    }
    expect(loaded).not.toContain('kernel/runtime/native/addon.ts')
  })

  test('only the bindings see Node-API', () => {
    const users = readdirSync('native', { recursive: true, encoding: 'utf8' })
      .filter((file) => /\.(cc|h)$/.test(file))
      .filter((file) => /#include [<"](napi|node_api|js_native_api)\.h/.test(readFileSync(`native/${file}`, 'utf8')))
    expect(users.sort()).toEqual(['binding.h', join('tensorflow', 'binding.cc')])
  })
})
