import type { IMarker, Terminal } from '@xterm/xterm'

const PROMPT = '\x1b[34m›\x1b[0m '
const PROMPT_WIDTH = 2
const CONTINUATION = '\x1b[90m·\x1b[0m '
const [SAVE_CURSOR, RESTORE_CURSOR] = ['\x1b7', '\x1b8']
const MAX_UNWRITTEN = 200_000

/** Colours pass. Other control sequences could move the cursor, set the title or make the terminal type. */
export function harmless(text: string): string {
  // oxlint-disable-next-line no-control-regex
  return text.replace(/(\x1b\[[\d;]*m)|\x1b\[[\d;?]*[ -~]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g, '$1')
}

/** Code as it looks after the prompt. */
export function echo(code: string): string {
  return PROMPT + harmless(code).replaceAll('\n', `\n${CONTINUATION}`)
}

/**
 * Draws a transcript that grows, with the input always below it. The terminal does the measuring: a marker finds the
 * transcript's end and a saved cursor finds the caret, so wide characters and wrapped lines need no arithmetic here.
 */
export class ConsoleScreen {
  private readonly terminal: Terminal
  private readonly input: { readonly text: string; readonly caret: number }
  /** The first row of what each draw replaces. */
  private anchor: IMarker | undefined
  /** The transcript's last line, if it has not ended. It is drawn again with the input. */
  private openLine: string = ''
  private unwritten: string = ''
  private isDrawing: boolean = false
  private isStale: boolean = false
  private mustClear: boolean = false

  constructor(terminal: Terminal, input: { readonly text: string; readonly caret: number }) {
    this.terminal = terminal
    this.input = input
  }

  print(text: string): void {
    const all = this.openLine + text
    const end = all.lastIndexOf('\n') + 1
    this.unwritten = (this.unwritten + all.slice(0, end)).slice(-MAX_UNWRITTEN)
    this.openLine = all.slice(end).slice(-MAX_UNWRITTEN)
    this.redraw()
  }

  endLine(): void {
    if (this.openLine !== '') this.print('\n')
  }

  clear(): void {
    this.unwritten = this.openLine = ''
    this.mustClear = true
    this.redraw()
  }

  redraw(): void {
    this.isStale = true
    if (!this.isDrawing) void this.draw()
  }

  /** The text before and after the caret, cut to the screen's height: rows that scroll off cannot be erased. */
  private visibleInput(): [string, string] {
    const { text, caret } = this.input
    const { cols } = this.terminal
    const rowsOf = (part: string): number =>
      part.split('\n').reduce((sum, line) => sum + Math.floor((line.length + PROMPT_WIDTH) / cols) + 1, 0)
    const rows = Math.max(this.terminal.rows - (this.openLine === '' ? 0 : rowsOf(this.openLine)), 1)
    let before = text.slice(0, caret).slice(-rows * cols)
    let after = text.slice(caret, caret + rows * cols)
    while (before !== '' && rowsOf(before) > rows)
      before = before.slice(Math.min(before.indexOf('\n') + 1 || cols, cols))
    while (after !== '' && rowsOf(before + after) > rows) after = after.slice(0, -1)
    return [before, after]
  }

  private write(text: string): Promise<void> {
    return new Promise((done) => this.terminal.write(text, done))
  }

  private async draw(): Promise<void> {
    this.isDrawing = true
    while (this.isStale) {
      this.isStale = false
      const row = Math.max((this.anchor?.line ?? 0) - this.terminal.buffer.active.baseY, 0)
      const erase = this.mustClear ? '\x1b[H\x1b[2J\x1b[3J' : `\x1b[${row + 1};1H\x1b[J`
      const lines = `${erase}${this.unwritten}\x1b[0m`
      this.unwritten = ''
      this.mustClear = false
      this.anchor?.dispose()
      // The callback runs between the two writes, and both reach the screen in one frame.
      this.terminal.write(lines, () => (this.anchor = this.terminal.registerMarker()))
      const [before, after] = this.visibleInput()
      const isCut = before.length < this.input.caret
      const start = isCut ? CONTINUATION + echo(before).slice(PROMPT.length) : echo(before)
      const rest = echo(after).slice(PROMPT.length)
      // The space makes a line that is exactly full wrap, so that the caret has a cell to be in.
      const input = `${start} \b${SAVE_CURSOR}${rest}${RESTORE_CURSOR}`
      await this.write(`${this.openLine && `${this.openLine}\x1b[0m\n`}${input}`)
    }
    this.isDrawing = false
  }
}
