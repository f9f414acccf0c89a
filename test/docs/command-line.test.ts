import { spawnSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { ENVIRONMENT } from '../../kernel/cli/help.ts'
import { createProgram } from '../../kernel/cli/main.ts'
import { commandsOf, helpOf } from '../../scripts/reference/command-line.js'
import { codeBlocksOf, PAGES, ROOT, textOf, tokensOf } from './manual.ts'

const commands = new Map<string, any>(commandsOf(createProgram()))

/** What the commands do not know of a command line's words. */
function unknownWordsIn(line: string) {
  const words = line
    .slice(line.search(/tapescope( |$)/))
    .split(/ [#&|]/)[0]
    .replace(/[[\]]/g, '')
    .trim()
    .split(/\s+/)
  const path = [...commands.keys()].findLast((path) => `${words.join(' ')} `.startsWith(`${path} `))!
  const command = commands.get(path)!
  const flags = command
    .createHelp()
    .visibleOptions(command)
    .flatMap(({ long, short }) => [long, short])
  const rest = words.slice(path.split(' ').length)
  const isMisspeltCommand = (word, index) => index === 0 && command.commands.length > 0 && /^[a-z]+$/.test(word)
  return rest.filter((word, index) => (word.startsWith('-') ? !flags.includes(word) : isMisspeltCommand(word, index)))
}

const spansOf = (page) =>
  tokensOf(page)
    .filter(({ type }) => type === 'code_inline')
    .map(({ content }) => content)
const shownLines = PAGES.flatMap((page) => [
  ...spansOf(page),
  ...codeBlocksOf(page, ['sh']).flatMap(({ code }) => code.split('\n')),
])

test.each([...commands])(
  'the help of %s explains every argument and option, and has examples that fit',
  (path, command) => {
    const parts = [command, ...command.registeredArguments, ...command.options]
    expect(
      parts.filter(({ description }) => !(typeof description === 'function' ? command.description() : description)),
    ).toEqual([])
    const examples = helpOf(command)
      .split('Examples:')[1]
      .match(/^ {2}tapescope.*/gm)!
    expect(examples.some((line) => line.trim().startsWith(path))).toBe(true)
    expect(examples.flatMap(unknownWordsIn)).toEqual([])
  },
)

test('the real command prints that help', () => {
  const { stdout, status } = spawnSync(process.execPath, [join(ROOT, 'bin/tapescope.js'), 'run', '--help'], {
    encoding: 'utf8',
  })
  const words = (text) => text.split(/\s+/)
  expect([status, words(stdout)]).toEqual([0, words(helpOf(commands.get('tapescope run')!))])
})

test('the help names every variable of ours that the product reads, and no other', () => {
  const source = readdirSync(join(ROOT, 'kernel'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => textOf(join('kernel', name)))
    .join()
  const read = new Set(source.match(/(?<=process\.env\.)TAPESCOPE_\w+/g))
  const helps = [...commands.values()].map(helpOf).join()
  expect(new Set(helps.match(/TAPESCOPE_\w+/g))).toEqual(read)
  expect(Object.keys(ENVIRONMENT).filter((name) => !helps.includes(name))).toEqual([])
})

test("the manual's command lines use commands and options that exist", () => {
  const lines = shownLines.filter((line) => /^(npx )?tapescope /.test(line))
  expect(lines.length).toBeGreaterThan(20)
  expect(lines.filter((line) => unknownWordsIn(line).length > 0)).toEqual([])
  expect(['tapescope run a.ts --port 1', 'tapescope rnu a.ts'].flatMap(unknownWordsIn)).toEqual(['--port', 'rnu'])
})

test("the manual's npm scripts exist", () => {
  const { scripts } = JSON.parse(textOf('package.json'))
  const named = shownLines.flatMap((line) => /^npm run ([\w:-]+)/.exec(line)?.[1] ?? [])
  expect(named).toContain('docs')
  expect(named.filter((name) => !(name in scripts))).toEqual([])
})
