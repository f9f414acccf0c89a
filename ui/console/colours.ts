import { typescriptLanguage } from '@codemirror/lang-javascript'
import { highlightTree, tagHighlighter, tags } from '@lezer/highlight'

/** Longer code is left plain, because it is parsed again at each key. */
const MAX_COLOURED_LENGTH = 20_000

/** The classes are the terminal's colour codes. Literals match the way that Node prints them. */
const COLOUR_CODES = tagHighlighter([
  { tag: tags.keyword, class: '35' },
  { tag: [tags.string, tags.regexp], class: '32' },
  { tag: [tags.number, tags.bool, tags.null], class: '33' },
  { tag: tags.typeName, class: '36' },
  { tag: tags.comment, class: '90' },
])

export function dim(text: string): string {
  return `\x1b[90m${text}\x1b[0m`
}

/** Gives a function that cuts a part out of the code, in the colours that it has in the whole. */
export function colourer(code: string): (from: number, to: number) => string {
  if (code.length > MAX_COLOURED_LENGTH) return (from, to) => code.slice(from, to)
  const tree = typescriptLanguage.parser.parse(code)
  return (from, to) => {
    let [text, done] = ['', from]
    const paint = (start: number, end: number, codes: string): void => {
      // Each line is coloured by itself, because a prompt goes between them.
      const painted = code
        .slice(start, end)
        .replace(/.+/g, (line) => `\x1b[${codes.replaceAll(' ', ';')}m${line}\x1b[0m`)
      text += code.slice(done, start) + painted
      done = end
    }
    if (from < to) highlightTree(tree, COLOUR_CODES, paint, from, to)
    return text + code.slice(done, to)
  }
}
