import { existsSync } from 'node:fs'
import { join, posix } from 'node:path'
import { expect, test } from 'vitest'
import { isGenerated, PAGES, ROOT, tokensOf } from './manual.ts'

/** As GitHub makes them: in lower case, with no punctuation, and numbered when they repeat. */
function anchorsOf(page) {
  const slugs = tokensOf(page)
    .filter((_, index, tokens) => tokens[index - 1]?.type === 'heading_open')
    .map(({ children }) => children!.map(({ content }) => content).join(''))
    .map((title) =>
      title
        .toLowerCase()
        .replace(/[^\p{L}\p{N}_ -]/gu, '')
        .replaceAll(' ', '-'),
    )
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length
    return earlier === 0 ? slug : `${slug}-${earlier}`
  })
}

function linksOf(page) {
  return tokensOf(page)
    .flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? [])
    .filter((link) => !/^https?:/.test(String(link)))
    .map((link) => {
      const [path, anchor] = decodeURI(String(link)).split('#')
      return { link, target: path === '' ? page : posix.join(posix.dirname(page), path), anchor }
    })
}

const anchors = new Map(PAGES.map((page) => [page, anchorsOf(page)]))

test.each(PAGES)('the links of %s lead somewhere', (page) => {
  const broken = linksOf(page).filter(
    ({ target, anchor }) =>
      !existsSync(join(ROOT, target)) || (anchor && !(anchors.get(target) ?? anchorsOf(target)).includes(anchor)),
  )
  expect(broken.map(({ link }) => link)).toEqual([])
})

test('every page can be reached from the README', () => {
  const reached = new Set(['README.md'])
  for (const page of reached) for (const { target } of linksOf(page)) if (PAGES.includes(target)) reached.add(target)
  expect(PAGES.filter((page) => !reached.has(page))).toEqual([])
})

test('the files and folders that the pages name exist', () => {
  const named = PAGES.filter((page) => !isGenerated(page)).flatMap((page) =>
    tokensOf(page)
      .filter(({ type }) => type === 'code_inline')
      .map(({ content }) => content)
      .filter((text) => /^(kernel|shared|native|ui|test|scripts|examples|notebooks|docs|\.ci)\/[\w./-]*$/.test(text)),
  )
  expect(named.length).toBeGreaterThan(50)
  expect(named.filter((path) => !existsSync(join(ROOT, path)))).toEqual([])
})
