// The manual's pages, parsed.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import MarkdownIt from 'markdown-it'

export const ROOT = join(import.meta.dirname, '../..')
const markdown = new MarkdownIt({ html: true })

/** Paths from the root, with forward slashes. */
export const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name.replaceAll('\\', '/')}`),
]

export const isGenerated = (page) => page.startsWith('docs/reference/')

/** Checkouts on Windows may have other line ends. */
export const textOf = (path) => readFileSync(join(ROOT, path), 'utf8').replaceAll('\r\n', '\n')

/** Blocks, each followed by the inline tokens in it. */
export const tokensOf = (page) =>
  markdown.parse(textOf(page), {}).flatMap((token) => [token, ...(token.children ?? [])])

export function codeBlocksOf(page, languages: string[]) {
  return tokensOf(page)
    .filter(({ type, info }) => type === 'fence' && languages.includes(info))
    .map(({ content, map }) => ({ code: content, line: map![0] + 1 }))
}
