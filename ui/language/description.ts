import { typescriptLanguage } from '@codemirror/lang-javascript'
import { highlightCode } from '@lezer/highlight'
import type { Description, Signature } from '../../shared/protocol/language.ts'
import { syntaxColours } from '../editor/extensions.ts'
import { renderMarkdown } from '../outputs/Markdown.tsx'

/** The type of a large object would fill the screen many times. */
const MAX_CODE_LENGTH = 4000

export function element(tag: string, className: string, textContent: string = ''): HTMLElement {
  return Object.assign(document.createElement(tag), { className, textContent })
}

function drawCode(code: string): HTMLElement {
  // TypeScript starts a member's description with its kind, as in "(method) ".
  const kind = /^\([a-z ]+\) (?!=>)/.exec(code)?.[0] ?? ''
  const text = code.slice(kind.length, MAX_CODE_LENGTH) + (code.length > MAX_CODE_LENGTH ? '…' : '')
  const drawn = element('pre', '')
  drawn.append(element('span', 'description-aside', kind))
  const put = (part: string, classes: string = ''): void => drawn.append(element('span', classes, part))
  highlightCode(text, typescriptLanguage.parser.parse(text), syntaxColours, put, () => put('\n'))
  return drawn
}

function drawSignature({ code, parameter: [from, to] = [0, 0], overload: [index, count] }: Signature): HTMLElement {
  const drawn = element('pre', '')
  drawn.append(code.slice(0, from), element('mark', '', code.slice(from, to)), code.slice(to))
  if (count > 1) drawn.append(element('span', 'description-aside', `  ${index + 1} of ${count}`))
  return drawn
}

/** A type or a signature, above its documentation. */
export function drawDescription(description: Description | Signature): HTMLElement {
  const drawn = element('div', 'description')
  drawn.append('overload' in description ? drawSignature(description) : drawCode(description.code))
  if (description.documentation) {
    drawn.append(Object.assign(element('div', 'markdown'), { innerHTML: renderMarkdown(description.documentation) }))
  }
  return drawn
}
