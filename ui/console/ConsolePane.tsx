import { FitAddon } from '@xterm/addon-fit'
import { UnicodeGraphemesAddon } from '@xterm/addon-unicode-graphemes'
import { type ITheme, Terminal } from '@xterm/xterm'
import '@xterm/xterm/css/xterm.css'
import { type ReactNode, useEffect, useRef } from 'react'
import { onMessage } from '../connection/socket.ts'
import './console.css'
import { Repl } from './repl.ts'

const CONSOLE_FONT = '12px "JetBrains Mono"'

/** Dark in both themes. The background is the pane's. */
const THEME: ITheme = {
  background: '#00000000',
  foreground: '#e4e8f0',
  cursor: '#c8ced8',
  cursorAccent: '#161a23',
  selectionBackground: '#6f97ff55',
  brightBlack: '#8b94a7',
  red: '#ff8189',
  green: '#7fd8b3',
  yellow: '#f2cc7b',
  blue: '#8aa9ff',
  magenta: '#cd9bf7',
  cyan: '#72d3e8',
}

const terminal = new Terminal({
  // The table of character widths is such an API.
  allowProposedApi: true,
  theme: THEME,
  allowTransparency: true,
  fontFamily: '"JetBrains Mono", monospace',
  fontSize: 12,
  lineHeight: 1.2,
  convertEol: true,
  reflowCursorLine: true,
  scrollback: 5000,
})
const fit = new FitAddon()
terminal.loadAddon(fit)
terminal.loadAddon(new UnicodeGraphemesAddon())
Terminal.strings.promptLabel = 'Console input'

// The terminal takes text before it is on the page, so it misses nothing while its font loads.
const repl = new Repl(terminal)
onMessage((message) => repl.receive(message))

export function ConsolePane(): ReactNode {
  const parent = useRef<HTMLDivElement>(null)
  useEffect(() => {
    const element = parent.current!
    const observer = new ResizeObserver(() => fit.fit())
    const open = (): void => {
      terminal.open(element)
      observer.observe(element)
    }
    // The terminal measures its cells once, so the font must be there first.
    document.fonts.load(CONSOLE_FONT).then(open, open)
    return () => observer.disconnect()
  }, [])
  return (
    <section className="console" aria-label="Console">
      <div ref={parent} />
    </section>
  )
}
