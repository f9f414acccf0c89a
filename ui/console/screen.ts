import type { IMarker, Terminal } from '@xterm/xterm'
import stringWidth from 'string-width'
import { colourer } from './colours.ts'

const PROMPT = '\x1b[34m›\x1b[0m '
const PROMPT_WIDTH = 2
const CONTINUATION = '\x1b[90m·\x1b[0m '
const [SAVE_CURSOR, RESTORE_CURSOR] = ['\x1b7', '\x1b8']
const MAX_UNWRITTEN = 200_000

const graphemes = new Intl.Segmenter()

/** Colours pass. Other control sequences could move the cursor, set the title or make the terminal type. */
export function harmless(text: string): string {
  // oxlint-disable-next-line no-control-regex
  return text.replace(/(\x1b\[[\d;]*m)|\x1b\[[\d;?]*[ -~]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g, '$1')
}

/** A tab is two spaces wide wherever it is. */
function indented(coloured: string): string {
  return harmless(coloured).replaceAll('\t', '  ').replaceAll('\n', `\n${CONTINUATION}`)
}

/** Code as it looks after the prompt. */
export function echo(code: string): string {
  return PROMPT + indented(colourer(code)(0, code.length))
}

/** What is drawn again at each change, below the transcript. */
export interface Prompt {
  readonly line: { readonly text: string; readonly caret: number }
  /** The lines of displays that are still changing. */
  above(): string[]
  /** Lines that fit in this much room. */
  below(columns: number, rows: number): string[]
}

/** Where each row of the input starts, once the terminal has wrapped it. */
function rowStarts(text: string, columns: number): number[] {
  const starts = [0]
  let column = PROMPT_WIDTH
  for (const { segment, index } of graphemes.segment(text)) {
    const width = segment === '\t' ? 2 : /^[ -~]$/.test(segment) ? 1 : stringWidth(segment)
    // A line that is exactly full takes another row for the caret.
    const wraps = column + (segment === '\n' ? 1 : width) > columns
    if (wraps) starts.push(index)
    if (segment === '\n') starts.push(index + 1)
    column = segment === '\n' ? PROMPT_WIDTH : (wraps ? 0 : column) + width
  }
  return column >= columns ? [...starts, text.length] : starts
}

/**
 * Draws a transcript that grows, with the input always below it. The terminal places things: a marker finds the
 * transcript's end and a saved cursor finds the caret. Widths matter here only to keep the input within the screen.
 */
export class ConsoleScreen {
  private readonly terminal: Terminal
  private readonly prompt: Prompt
  /** The first row of what each draw replaces. */
  private anchor: IMarker | undefined
  /** The transcript's last line, if it has not ended. It is drawn again with the input. */
  private openLine: string = ''
  private unwritten: string = ''
  /** The end of what has been written, for drawing it all again. */
  private written: string = ''
  private isDrawing: boolean = false
  private isStale: boolean = false
  private mustClear: boolean = false

  constructor(terminal: Terminal, prompt: Prompt) {
    this.terminal = terminal
    this.prompt = prompt
  }

  print(text: string): void {
    const all = this.openLine + text
    const end = all.lastIndexOf('\n') + 1
    this.unwritten = (this.unwritten + all.slice(0, end)).slice(-MAX_UNWRITTEN)
    // A carriage return starts its line again, which is how progress bars redraw.
    this.openLine = all
      .slice(end)
      .replace(/^.*\r(?=[^\r])/s, '')
      .slice(-MAX_UNWRITTEN)
    if (this.rowsOf(this.openLine) >= Math.max(this.terminal.rows, 2)) this.endLine()
    this.redraw()
  }

  endLine(): void {
    if (this.openLine !== '') this.print('\n')
  }

  clear(): void {
    this.written = this.unwritten = this.openLine = ''
    this.mustClear = true
    this.redraw()
  }

  redraw(): void {
    this.isStale = true
    if (!this.isDrawing) void this.draw()
  }

  private rowsOf(line: string): number {
    const { cols, rows } = this.terminal
    return Math.max(Math.ceil(stringWidth(line.slice(0, 4 * cols * rows)) / cols), 1)
  }

  /** The input around the caret in at most this many rows, and how many it takes. */
  private visibleInput(rows: number): { text: string; rows: number } {
    const { text, caret } = this.prompt.line
    const { cols } = this.terminal
    const near = Math.max(caret - 2 * rows * cols, 0)
    const startsFrom = (from: number): number[] =>
      rowStarts(text.slice(from, caret + 2 * rows * cols), cols).map((start) => from + start)
    let [from, starts] = [near, startsFrom(near)]
    // A cut in the middle of a line puts a prompt there, which moves the wraps after it.
    for (let excess; (excess = starts.findLastIndex((start) => start <= caret) + 1 - rows) > 0 && from < caret;) {
      from = Math.min(Math.max(starts[excess], from + 1), caret)
      starts = startsFrom(from)
    }
    const cut =
      starts.length > rows ? Math.max(starts[rows] - 1, caret) : Math.min(text.length, caret + 2 * rows * cols)
    const to = graphemes.segment(text.slice(caret, cut + 2)).containing(cut - caret)?.index ?? cut - caret
    const part = colourer(text)
    // The space makes a line that is exactly full wrap, so that the caret has a cell to be in.
    const before = `${from > 0 ? CONTINUATION : PROMPT}${indented(part(from, caret))} \b`
    return { text: before + SAVE_CURSOR + indented(part(caret, caret + to)), rows: Math.min(starts.length, rows) }
  }

  /** All that is below the transcript. It must fit the screen: rows that scroll off cannot be erased. */
  private promptText(): string {
    const { cols, rows } = this.terminal
    const above = [...(this.openLine === '' ? [] : [this.openLine]), ...this.prompt.above()].slice(-rows)
    const heightOf = (lines: string[]): number => lines.reduce((sum, line) => sum + this.rowsOf(line), 0)
    while (heightOf(above) >= rows && above.length > 0) above.shift()
    const room = rows - heightOf(above)
    const below = this.prompt.below(cols, Math.max(room - this.visibleInput(room).rows, Math.floor(room / 2)))
    while (heightOf(below) >= room) below.pop()
    const input = this.visibleInput(room - heightOf(below)).text
    return [...above, input, ...below].join('\x1b[0m\n') + RESTORE_CURSOR
  }

  private write(text: string): Promise<void> {
    return new Promise((done) => this.terminal.write(text, done))
  }

  private async draw(): Promise<void> {
    this.isDrawing = true
    while (this.isStale) {
      this.isStale = false
      const row = (this.anchor?.line ?? 0) - this.terminal.buffer.active.baseY
      // A resize may have pushed the start of the input off the screen, where it cannot be erased.
      const erase = this.mustClear || row < 0 ? `\x1b[H\x1b[2J\x1b[3J${this.written}` : `\x1b[${row + 1};1H\x1b[J`
      const lines = `${erase}${this.unwritten}\x1b[0m`
      this.written = (this.written + this.unwritten).slice(-MAX_UNWRITTEN)
      this.unwritten = ''
      this.mustClear = false
      this.anchor?.dispose()
      // The callback runs between the two writes, and both reach the screen in one frame.
      this.terminal.write(lines, () => (this.anchor = this.terminal.registerMarker()))
      await this.write(this.promptText())
    }
    this.isDrawing = false
  }
}
