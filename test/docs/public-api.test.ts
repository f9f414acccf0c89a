import { readdirSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import * as tf from '../../kernel/api/index.ts'
import { isStandIn } from '../../kernel/api/lacking.ts'
import { commandsOf } from '../../scripts/reference/command-line.js'
import { readPublicApi, REFERENCE, referencePages } from '../../scripts/reference/index.js'
import { signatureOf } from '../../scripts/reference/ops.js'
import { ENVIRONMENT } from '../../kernel/cli/help.ts'
import { Session } from '../../kernel/session/session.ts'
import { FINDING_KINDS } from '../../shared/findings/finding.ts'
import { textOf } from './manual.ts'

const api = await readPublicApi()
const { library, globals, supporting } = api.surface

/** A line for each declaration, under its full name, so that the order of the source does not matter. */
function linesOf(entries, prefix): string[] {
  return entries.flatMap(({ name, declarations, members }) => [
    ...declarations.map((text) => `${prefix}${name}  ${text}`),
    ...linesOf(members, `${prefix}${name}.`),
  ])
}

test('the public API is as it was. A line that goes or narrows breaks users; accept new ones with vitest -u', async () => {
  const sections = {
    library: linesOf(library, 'tf.'),
    'globals of cells': linesOf(globals, ''),
    'supporting types': linesOf(supporting, ''),
    'raw ops': api.ops.map((op) => {
      const { inputs, outputs, attrs, dtypes } = signatureOf(op)
      return `${op.name}(${inputs.join(', ')}) → ${outputs.join(', ')}  {${attrs.join(', ')}}  ${dtypes.join('; ')}`
    }),
    'command line': commandsOf(api.program).flatMap(([path, command]) => [
      [path, ...command.registeredArguments.map((it) => (it.required ? `<${it.name()}>` : `[${it.name()}]`))].join(' '),
      ...command.options.map(({ flags, mandatory }) => `${path} ${flags}${mandatory ? ' (required)' : ''}`),
    ]),
    environment: Object.keys(ENVIRONMENT),
    'kinds of finding': FINDING_KINDS,
  }
  const text = Object.entries(sections).map(([title, lines]) => `# ${title}\n${lines.toSorted().join('\n')}\n`)
  await expect(text.join('\n')).toMatchFileSnapshot('public-api.txt')
})

describe('the types and the running code agree', () => {
  const valuesIn = (entries) => entries.filter(({ kind }) => kind !== 'type')
  const namesIn = (entries): string[] => entries.map(({ name }) => name).sort()
  const namespaces = library.filter(({ kind }) => kind === 'namespace')

  test.each([['tf', tf, library], ...namespaces.map(({ name, members }) => [`tf.${name}`, tf[name], members])])(
    'on what %s exports',
    (_, module, entries) => {
      const exported = Object.keys(module).filter((name) => !isStandIn(module[name]))
      expect(exported.sort()).toEqual(namesIn(valuesIn(entries)))
    },
  )

  test('on the chained methods', () => {
    const variable = tf.variable(tf.scalar(1))
    const methods = namesIn(supporting.filter(({ name }) => name.endsWith('Methods')).flatMap(({ members }) => members))
    expect(methods.length).toBeGreaterThan(140)
    expect(methods.filter((name) => typeof variable[name] !== 'function' || isStandIn(variable[name]))).toEqual([])
  })

  test('on the globals of cells', () => {
    const before = new Set(Object.keys(globalThis))
    new Session({ folder: process.cwd(), emit() {} })
    const added = Object.keys(globalThis).filter((name) => !before.has(name))
    // `$batch` comes with the first restore.
    expect([...added, '$batch'].sort()).toEqual(['tf', ...namesIn(globals)].sort())
  })
})

describe('the reference', () => {
  const pages: Map<string, string> = referencePages(api)

  test('has the pages that `npm run docs` writes', () => {
    expect(readdirSync(REFERENCE).sort()).toEqual([...pages.keys()].sort())
  })

  test.each([...pages])('%s is what `npm run docs` writes', (name, text) => {
    expect(textOf(`docs/reference/${name}`)).toBe(text)
  })

  test('explains every function, class and namespace', () => {
    const all = [
      ...library,
      ...library.flatMap(({ kind, members }) => (kind === 'namespace' ? members : [])),
      ...globals,
    ]
    expect(all.filter(({ kind, doc }) => kind !== 'type' && doc === '').map(({ name }) => name)).toEqual([])
  })
})
