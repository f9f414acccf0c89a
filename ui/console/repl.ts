import type { Terminal } from '@xterm/xterm'
import { isRich, type MimeBundle, plainTextOf } from '../../shared/notebook/outputs.ts'
import { type ConsoleEntry, MAX_CLIENT_MESSAGE_BYTES, type ServerMessage } from '../../shared/protocol/client.ts'
import { send } from '../connection/socket.ts'
import { useStatus } from '../connection/status.ts'
import { selectedNode } from '../tape/index.ts'
import { dim } from './colours.ts'
import { Completions } from './completions.ts'
import { addToHistory, loadHistory } from './history.ts'
import { LineEditor } from './line-editor.ts'
import { ConsoleScreen, echo, harmless } from './screen.ts'

const SHIFT_TAB = '\x1b[Z'
const [PASTE_START, PASTE_END] = ['\x1b[200~', '\x1b[201~']
const BRACKET_PASTES = '\x1b[?2004h'

/** Joins a terminal to the notebook's kernel. The transcript is the server's, so every tab shows the same one. */
export class Repl {
  private readonly line: LineEditor = new LineEditor(loadHistory())
  private readonly completions: Completions = new Completions(this.line)
  /** The text of each display that may still change. It joins the transcript when its input has run. */
  private readonly live: Map<string, string> = new Map()
  private running: number = 0
  private readonly screen: ConsoleScreen

  constructor(terminal: Terminal) {
    this.screen = new ConsoleScreen(terminal, {
      line: this.line,
      above: () => [...this.live.values()].flatMap((text) => text.split('\n')),
      below: (columns, rows) => this.completions.lines(columns, rows),
    })
    terminal.write(BRACKET_PASTES)
    terminal.onData((data) => this.type(data))
    terminal.onResize(() => this.screen.redraw())
    terminal.attachCustomKeyEventHandler((event) => {
      if (event.key === 'Enter' && event.shiftKey) {
        if (event.type === 'keydown') this.type('\x1b\r')
        return false
      }
      // With nothing typed, Tab moves on through the page, so that the keyboard is not trapped here.
      if (event.key === 'Tab') return event.shiftKey ? this.completions.isListing : this.line.text !== ''
      // These are the browser's: pasting, and copying when there is something to copy.
      const isClipboard = event.ctrlKey && (event.key === 'v' || (event.key === 'c' && terminal.hasSelection()))
      return !isClipboard
    })
  }

  receive(message: ServerMessage): void {
    if (message.type === 'console') this.show(message.entry)
    if (message.type === 'console-display' && this.live.has(message.displayId))
      this.showLive(message.displayId, message.data)
    if (message.type === 'completions') {
      this.completions.answer(message.id, message.answer)
      this.screen.redraw()
    }
    if (message.type !== 'snapshot') return
    this.live.clear()
    this.running = 0
    this.screen.clear()
    this.screen.print(`${dim("Console · shares the notebook's variables")}\n`)
    for (const entry of message.console) this.show(entry)
  }

  private show(entry: ConsoleEntry): void {
    if (entry.type !== 'output' || entry.output.output_type !== 'stream') this.screen.endLine()
    if (entry.type === 'input') this.screen.print(`${echo(entry.code)}\n`)
    if (entry.type === 'input') this.running++
    if (entry.type === 'done') this.running = Math.max(this.running - 1, 0)
    const isOutcome = entry.type === 'output' && ['execute_result', 'error'].includes(entry.output.output_type)
    if (entry.type === 'done' || isOutcome) this.settleLive()
    if (entry.type !== 'output') return
    const { output } = entry
    const displayId = isRich(output) && this.running > 0 ? output.transient?.displayId : undefined
    if (isRich(output) && displayId) return this.showLive(displayId, output.data)
    if (output.output_type !== 'error') return this.screen.print(harmless(plainTextOf(output)))
    // The input is just above, so its code frame would only repeat it.
    const isInInput = output.traceback.find((line) => line.startsWith('    at '))?.startsWith('    at console:')
    const text = isInInput ? `${output.ename}: ${output.evalue}\n` : plainTextOf(output)
    this.screen.print(`\x1b[31m${harmless(text).trimEnd()}\x1b[0m\n`)
  }

  private showLive(displayId: string, data: MimeBundle): void {
    this.live.set(displayId, harmless(plainTextOf({ output_type: 'display_data', metadata: {}, data })).trimEnd())
    this.screen.redraw()
  }

  private settleLive(): void {
    const texts = [...this.live.values()]
    this.live.clear()
    for (const text of texts) this.screen.print(`${text}\n`)
  }

  private type(data: string): void {
    if (data !== '\t' && data !== SHIFT_TAB) this.completions.dismiss()
    if (data === '\t' || data === SHIFT_TAB) this.complete(data === '\t' ? 1 : -1)
    else if (data === '\r') this.submit()
    else if (data === '\x1b\r') this.line.insert('\n')
    else if (data === '\x03') this.cancel()
    else if (data === '\x0c') this.screen.clear()
    else if (data.startsWith(PASTE_START)) this.paste(data.slice(PASTE_START.length, -PASTE_END.length))
    else if (!this.line.press(data) && !data.startsWith('\x1b')) this.paste(data)
    this.screen.redraw()
  }

  private complete(direction: 1 | -1): void {
    if (this.completions.isListing) this.completions.step(direction)
    else if (/(^|\n)[ \t]*$/.test(this.line.text.slice(0, this.line.caret))) this.line.insert('  ')
    else send({ type: 'complete', ...this.completions.ask() })
  }

  private paste(text: string): void {
    if (this.line.text.length + text.length > MAX_CLIENT_MESSAGE_BYTES / 4) {
      return this.screen.print(`${dim('That is too long for the console. Put it in a file and read it.')}\n`)
    }
    this.line.insert(harmless(text.replace(/\r\n?/g, '\n').replaceAll('\x1b', '')))
  }

  private submit(): void {
    const code = this.line.enter()
    if (code === undefined) return
    if (code === '') return this.screen.print(`${echo('')}\n`)
    if (!send({ type: 'evaluate', code, node: selectedNode() })) this.line.insert(code)
    addToHistory(code)
  }

  /** Ctrl-C drops what is typed. With nothing typed, it interrupts the kernel. */
  private cancel(): void {
    const typed = this.line.take()
    if (typed !== '' || useStatus.getState().kernel.state !== 'busy') this.screen.print(`${echo(typed)}${dim('^C')}\n`)
    if (typed === '') send({ type: 'interrupt' })
  }
}
