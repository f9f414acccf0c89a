// `npm run docs` writes docs/reference/ from the built package. A test fails while those pages are out of date.
import { mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { apiPages, PAGES } from './api-pages.js'
import { commandLinePage } from './command-line.js'
import { opsPage } from './ops.js'
import { readSurface } from './surface.js'

export const REFERENCE = join(import.meta.dirname, '../../docs/reference')
const NOTICE = '<!-- Generated from the source by `npm run docs`. Edit the doc comments, not this page. -->'

function contentsPage() {
  return [
    '# Reference',
    '',
    'What these pages list keeps working in later releases. Anything else that you can reach at run time is internal.',
    '',
    '| page | covers |',
    '|---|---|',
    ...PAGES.map(({ name, title, about }) => `| [${title}](${name}.md) | ${about} |`),
    "| [Raw ops](ops.md) | each op's inputs, attrs and dtypes |",
    '| [The command line](command-line.md) | commands, options, environment variables and exit statuses |',
  ].join('\n')
}

/** Everything that users' programs and scripts can rely on. */
export async function readPublicApi() {
  /** @param {string} path */
  const load = (path) => import(new URL(`../../dist/kernel/${path}.js`, import.meta.url).href)
  /** @type {[typeof import('../../kernel/api/index.ts'), typeof import('../../kernel/cli/main.ts')]} */
  const [tf, { createProgram }] = await Promise.all([load('api/index'), load('cli/main')])
  const ops = tf.listOps().filter(({ engine }) => engine === undefined)
  return {
    surface: readSurface(),
    ops: ops.sort((a, b) => a.name.localeCompare(b.name, 'en')),
    program: createProgram(),
  }
}

/**
 * @param {Awaited<ReturnType<typeof readPublicApi>>} api
 * @returns {Map<string, string>} by file name
 */
export function referencePages({ surface, ops, program }) {
  const pages = apiPages(surface)
    .set('ops', opsPage(ops))
    .set('command-line', commandLinePage(program))
    .set('README', contentsPage())
  return new Map([...pages].map(([name, text]) => [`${name}.md`, `${NOTICE}\n\n${text}\n`]))
}

if (realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  const pages = referencePages(await readPublicApi())
  rmSync(REFERENCE, { recursive: true, force: true })
  mkdirSync(REFERENCE)
  for (const [name, text] of pages) writeFileSync(join(REFERENCE, name), text)
  console.log(`Wrote ${pages.size} pages in docs/reference.`)
}
