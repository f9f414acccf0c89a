// TeX in Markdown, written as in Jupyter. It passes the sanitizer as text, and is typeset after that.
import katex from 'katex'
import 'katex/dist/katex.min.css'
import type MarkdownIt from 'markdown-it'
import maths from 'markdown-it-math/no-default-renderer'

type Renderer = InstanceType<typeof MarkdownIt>
type Delimiters = [open: string, close: string]

/** A notebook could otherwise ask for a box that covers the page. */
const MAX_EMS = 20

const ENVIRONMENTS = ['equation', 'align', 'alignat', 'gather']
  .flatMap((name) => [name, `${name}*`])
  .concat('aligned', 'array', 'cases', 'matrix', 'pmatrix', 'bmatrix', 'vmatrix')
const DISPLAYED: Delimiters[] = [
  ['$$', '$$'],
  ['\\[', '\\]'],
  ...ENVIRONMENTS.map((name): Delimiters => [`\\begin{${name}}`, `\\end{${name}}`]),
]

export function readMaths(renderer: Renderer): void {
  const mark = (tex: string, { markup }: { markup: string }): string => {
    const close = DISPLAYED.find(([open]) => open === markup)?.[1]
    const whole = close?.startsWith('\\end') ? markup + tex + close : tex
    return `<span data-maths="${close ? 'display' : 'inline'}">${renderer.utils.escapeHtml(whole)}</span>`
  }
  const { ruler } = renderer.block
  const known = new Set(ruler.getRules(''))
  const options = { inlineRenderer: mark, inlineEnableCloseDelimiterEscapes: true }
  maths(renderer, {
    ...options,
    // In running text, \[1\] is how Markdown writes a bracket.
    inlineDelimiters: [...DISPLAYED.filter(([open]) => open !== '\\['), ['\\(', '\\)'], ['$ ', ' $']],
    inlineAllowWhiteSpacePadding: true,
    blockDelimiters: DISPLAYED,
    blockRenderer: (tex, token) => `<p>${mark(tex, token)}</p>`,
  })
  // With no space inside its dollars, so that "$5 and $6" is text.
  maths(renderer, { ...options, inlineDelimiters: '$', blockDelimiters: [] })
  // Nor does a formula end at the start of a price, or inside code.
  renderer.inline.ruler.before('math_inline', 'dollar', (state, isSilent) => {
    if (state.src[state.pos] !== '$' || !/^\$(?!\$)[^$`]*(`|\$\d)/.test(state.src.slice(state.pos))) return false
    if (!isSilent) state.pending += '$'
    state.pos++
    return true
  })

  // The plugin would take the rest of the cell for a block that is not closed at the end of a line.
  const block = ruler.getRules('').find((rule) => !known.has(rule))!
  const guarded: typeof block = (state, line, ...rest) => {
    const start = state.bMarks[line] + state.tShift[line]
    const pair = DISPLAYED.find(([open]) => state.src.startsWith(open, start))
    const end = pair ? state.src.indexOf(pair[1], start + pair[0].length) : -1
    return end >= 0 && /^[ \t]*(\n|$)/.test(state.src.slice(end + pair![1].length)) && block(state, line, ...rest)
  }
  ruler.at('math_block', guarded, { alt: ['paragraph', 'reference', 'blockquote', 'list'] })
}

/** A formula with a mistake shows as its text, with the reason as its title. */
export function typesetMaths(root: HTMLElement): void {
  // What \newcommand defines lasts to the end of the cell.
  const options = { macros: {}, globalGroup: true, throwOnError: false, strict: 'ignore' as const, maxSize: MAX_EMS }
  for (const element of root.querySelectorAll<HTMLElement>('[data-maths]')) {
    const displayMode = element.dataset.maths === 'display'
    try {
      element.innerHTML = katex.renderToString(element.textContent, { ...options, displayMode })
    } catch {
      // It is nested too deeply, and stays as text.
    }
  }
}
