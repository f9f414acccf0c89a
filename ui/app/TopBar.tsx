import { ChevronDown, FolderOpen, GraduationCap, Search } from 'lucide-react'
import type { ReactNode } from 'react'
import type { SaveStatus } from '../../shared/protocol/client.ts'
import { BreakMenu } from '../breakpoints/BreakMenu.tsx'
import { useDebug } from '../breakpoints/store.ts'
import { COMMANDS } from '../commands/commands.ts'
import { keysOf, menuItemOf } from '../commands/keys.ts'
import { send, useConnection } from '../connection/socket.ts'
import { useStatus } from '../connection/status.ts'
import { showFiles, useFiles } from '../files/store.ts'
import { lessonItems } from '../lessons/lesson-items.ts'
import { useNotebook } from '../notebook/store.ts'
import { formatCount } from '../tape/format.ts'
import { Menu, type MenuItem } from './Menu.tsx'

const SAVE_LABELS: Readonly<Record<SaveStatus['state'], string>> = {
  saved: 'saved',
  unsaved: 'saving…',
  conflict: 'not saved',
  failed: 'not saved',
}

function runItems(): MenuItem[] {
  const { runStale, runAbove, runBelow, restartAndRun, clearAllOutputs, shutDown } = COMMANDS
  const commands = [runStale, runAbove, runBelow, restartAndRun, clearAllOutputs, shutDown]
  return commands.map((command) => menuItemOf(command, command === clearAllOutputs))
}

function FileStatus(): ReactNode {
  const name = useStatus((status) => status.name)
  const saveState = useStatus((status) => status.save.state)
  const hasUnsentEdits = useNotebook((store) => store.pending.length > 0)
  const isOpen = useConnection((connection) => connection.state === 'open')
  const state = hasUnsentEdits && saveState === 'saved' ? (isOpen ? 'unsaved' : 'failed') : saveState
  if (name === '') return null
  return (
    <span className="file-status">
      <span className="file-name" title={name}>
        {name}
      </span>
      <span className="save-state" data-state={state} role="status" aria-label="File" aria-live="off">
        {SAVE_LABELS[state]}
      </span>
    </span>
  )
}

function KernelStatus(): ReactNode {
  const kernel = useStatus((status) => status.kernel)
  const isLost = useConnection((connection) => connection.state === 'lost')
  const isPaused = useDebug(({ pause }) => pause !== undefined)
  const state = isLost ? 'offline' : isPaused ? 'paused' : kernel.state === 'dead' ? 'stopped' : kernel.state
  const engine = !isLost && 'engine' in kernel ? kernel.engine : undefined
  return (
    <span className="kernel-status" data-state={state} role="status" aria-label="Kernel">
      {state}
      {engine && (
        <span className="engine">{` · ${engine.instructionSet} × ${formatCount(engine.threads, 'thread')}`}</span>
      )}
    </span>
  )
}

export function TopBar(): ReactNode {
  const isOffline = useConnection((connection) => connection.state !== 'open')
  const showsFiles = useFiles((files) => files.isOpen)
  return (
    <header className="top-bar">
      <button
        className="icon-button"
        aria-label="Files"
        aria-pressed={showsFiles}
        title="Files and running notebooks"
        onClick={() => showFiles(!showsFiles)}
      >
        <FolderOpen size={16} />
      </button>
      <span className="brand">Tapescope</span>
      <FileStatus />
      <span className="split-button">
        <button className="button primary" disabled={isOffline} onClick={COMMANDS.runAll.run}>
          Run all
        </button>
        <Menu label="More ways to run" className="button primary" items={runItems}>
          <ChevronDown size={14} />
        </Menu>
      </span>
      <button
        className="button"
        disabled={isOffline}
        title="Stop what is running, and keep the variables"
        onClick={() => send({ type: 'interrupt' })}
      >
        Interrupt
      </button>
      <button
        className="button"
        disabled={isOffline}
        title="Start a new kernel, with no variables"
        onClick={() => send({ type: 'restart' })}
      >
        Restart
      </button>
      <Menu label="Lessons" className="quiet-button" items={lessonItems}>
        <GraduationCap size={15} /> Lessons
      </Menu>
      <button className="quiet-button" title="Find a command, a heading or a file" onClick={COMMANDS.palette.run}>
        <Search size={14} /> Commands <kbd aria-hidden>{keysOf(COMMANDS.palette)}</kbd>
      </button>
      <BreakMenu />
      <KernelStatus />
    </header>
  )
}
