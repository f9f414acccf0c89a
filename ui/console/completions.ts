import stringWidth from 'string-width'
import { type CodeAnswer, MAX_QUESTION_LENGTH } from '../../shared/protocol/completion.ts'
import { dim } from './colours.ts'
import type { LineEditor } from './line-editor.ts'

const MAX_LIST_ROWS = 6

function commonStart(names: readonly string[]): string {
  const first = Array.from(names[0])
  while (!names.every((name) => name.startsWith(first.join('')))) first.pop()
  return first.join('')
}

/** What Tab does: it completes as far as the names agree, lists them, and then goes through them. */
export class Completions {
  private readonly line: LineEditor
  private lastId: number = 0
  private asked: { id: number; offset: number } | undefined
  private offered: { matches: readonly string[]; start: number; chosen: number } | undefined

  constructor(line: LineEditor) {
    this.line = line
  }

  get isListing(): boolean {
    return this.offered !== undefined
  }

  /** The question for the kernel. */
  ask(): { id: number; code: string } {
    const { text, caret } = this.line
    this.asked = { id: ++this.lastId, offset: Math.max(caret - MAX_QUESTION_LENGTH, 0) }
    return { id: this.asked.id, code: text.slice(this.asked.offset, caret) }
  }

  answer(id: number, { matches, start: from }: CodeAnswer): void {
    if (id !== this.asked?.id || matches.length === 0) return
    const start = from + this.asked.offset
    const common = commonStart(matches)
    if (common.length >= this.line.caret - start) this.line.replace(start, this.line.caret, common)
    this.asked = undefined
    this.offered = matches.length > 1 ? { matches, start, chosen: -1 } : undefined
  }

  step(by: 1 | -1): void {
    const offered = this.offered!
    const count = offered.matches.length
    offered.chosen = (Math.max(offered.chosen, by === 1 ? -1 : 0) + by + count) % count
    this.line.replace(offered.start, this.line.caret, offered.matches[offered.chosen])
  }

  /** Any other key ends the list, and makes a late answer useless. */
  dismiss(): void {
    this.asked = this.offered = undefined
  }

  /** The page of the list that has the chosen name, in lines that fit the terminal. */
  lines(columns: number, rows: number): string[] {
    if (this.offered === undefined) return []
    const { matches, chosen } = this.offered
    const width = Math.max(...matches.map((name) => stringWidth(name))) + 2
    const across = Math.max(Math.floor(columns / width), 1)
    const room = Math.max(Math.min(rows, MAX_LIST_ROWS), 1)
    const size = across * (matches.length > across * room ? Math.max(room - 1, 1) : room)
    const first = Math.floor(Math.max(chosen, 0) / size) * size
    const cells = matches.slice(first, first + size).map((name, at) => {
      return (first + at === chosen ? `\x1b[7m${name}\x1b[0m` : name) + ' '.repeat(width - stringWidth(name))
    })
    const lines = Array.from({ length: Math.ceil(cells.length / across) }, (_, row) =>
      cells
        .slice(row * across, (row + 1) * across)
        .join('')
        .trimEnd(),
    )
    const isPaged = size < matches.length && room > 1
    return isPaged ? [...lines, dim(`${first + 1}–${first + cells.length} of ${matches.length}`)] : lines
  }
}
