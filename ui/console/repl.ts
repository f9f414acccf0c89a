import type { Terminal } from '@xterm/xterm'
import { z } from 'zod'
import { plainTextOf } from '../../shared/notebook/outputs.ts'
import { type ConsoleEntry, MAX_CLIENT_MESSAGE_BYTES, type ServerMessage } from '../../shared/protocol/client.ts'
import { send } from '../connection/socket.ts'
import { useStatus } from '../connection/status.ts'
import { selectedNode } from '../tape/index.ts'
import { LineEditor } from './line-editor.ts'
import { ConsoleScreen, echo, harmless } from './screen.ts'

const HISTORY_KEY = 'tapescope.console-history.v1'
const [PASTE_START, PASTE_END] = ['\x1b[200~', '\x1b[201~']
const BRACKET_PASTES = '\x1b[?2004h'

function dim(text: string): string {
  return `\x1b[90m${text}\x1b[0m`
}

function loadHistory(): string[] {
  try {
    return z.array(z.string()).parse(JSON.parse(localStorage.getItem(HISTORY_KEY) ?? '[]'))
  } catch {
    return []
  }
}

/** Joins a terminal to the notebook's kernel. The transcript is the server's, so every tab shows the same one. */
export class Repl {
  private readonly line: LineEditor = new LineEditor(loadHistory())
  private readonly screen: ConsoleScreen

  constructor(terminal: Terminal) {
    this.screen = new ConsoleScreen(terminal, this.line)
    terminal.write(BRACKET_PASTES)
    terminal.onData((data) => this.type(data))
    terminal.onResize(() => this.screen.redraw())
    terminal.attachCustomKeyEventHandler((event) => {
      if (event.key === 'Enter' && event.shiftKey) {
        if (event.type === 'keydown') this.type('\x1b\r')
        return false
      }
      // These are the browser's: moving on, pasting, and copying when there is something to copy.
      const isClipboard = event.ctrlKey && (event.key === 'v' || (event.key === 'c' && terminal.hasSelection()))
      return event.key !== 'Tab' && !isClipboard
    })
  }

  receive(message: ServerMessage): void {
    if (message.type === 'console') this.show(message.entry)
    if (message.type !== 'snapshot') return
    this.screen.clear()
    this.screen.print(`${dim("Console · shares the notebook's variables")}\n`)
    for (const entry of message.console) this.show(entry)
  }

  private show(entry: ConsoleEntry): void {
    if (entry.type !== 'output' || entry.output.output_type !== 'stream') this.screen.endLine()
    if (entry.type === 'input') this.screen.print(`${echo(entry.code)}\n`)
    if (entry.type !== 'output') return
    const { output } = entry
    if (output.output_type !== 'error') return this.screen.print(harmless(plainTextOf(output)))
    // The input is just above, so its code frame would only repeat it.
    const isInInput = output.traceback.find((line) => line.startsWith('    at '))?.startsWith('    at console:')
    const text = isInInput ? `${output.ename}: ${output.evalue}\n` : plainTextOf(output)
    this.screen.print(`\x1b[31m${harmless(text).trimEnd()}\x1b[0m\n`)
  }

  private type(data: string): void {
    if (data === '\r') this.submit()
    else if (data === '\x1b\r') this.line.insert('\n')
    else if (data === '\x03') this.cancel()
    else if (data === '\x0c') this.screen.clear()
    else if (data.startsWith(PASTE_START)) this.paste(data.slice(PASTE_START.length, -PASTE_END.length))
    else if (!this.line.press(data) && !data.startsWith('\x1b')) this.paste(data)
    this.screen.redraw()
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
    try {
      localStorage.setItem(HISTORY_KEY, JSON.stringify(this.line.history))
    } catch {
      // Storage is full or forbidden, so the history lasts only as long as the page.
    }
  }

  /** Ctrl-C drops what is typed. With nothing typed, it interrupts the kernel. */
  private cancel(): void {
    const typed = this.line.take()
    if (typed !== '' || useStatus.getState().kernel.state !== 'busy') this.screen.print(`${echo(typed)}${dim('^C')}\n`)
    if (typed === '') send({ type: 'interrupt' })
  }
}
