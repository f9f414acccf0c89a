import { Plus, Power, Upload } from 'lucide-react'
import { type DragEvent, Fragment, type KeyboardEvent, type ReactNode, useEffect, useState } from 'react'
import type { RunningNotebook } from '../../shared/protocol/files.ts'
import { Menu, type MenuItem } from '../app/Menu.tsx'
import { useStatus } from '../connection/status.ts'
import { folderOf, joinPath, pageUrl } from './api.ts'
import { FileRow } from './FileRow.tsx'
import './files.css'
import { chooseUploads, createFile, goToFolder, perform, refresh, uploadFiles, useFiles } from './store.ts'

/** Cells and other programs write files too. */
const REFRESH_MS = 3000

const NEW_ITEMS: readonly MenuItem[] = [
  { label: 'New notebook', run: () => createFile('notebook') },
  { label: 'New TypeScript file', run: () => createFile('script') },
  { label: 'New folder', run: () => createFile('folder') },
]

function Breadcrumbs({ root, folder }: { root: string; folder: string }): ReactNode {
  const parts = folder === '' ? [] : folder.split('/')
  return (
    <nav className="breadcrumbs" aria-label="Folder">
      {[root, ...parts].map((name, depth) => (
        <Fragment key={depth}>
          {depth > 0 && '/'}
          <button title={name} onClick={() => goToFolder(parts.slice(0, depth).join('/'))}>
            {name}
          </button>
        </Fragment>
      ))}
    </nav>
  )
}

function Running({ notebooks, current }: { notebooks: readonly RunningNotebook[]; current: string }): ReactNode {
  if (notebooks.length === 0) return null
  return (
    <section className="running" aria-label="Running">
      <h2>Running</h2>
      <ul>
        {notebooks.map(({ path, state }) => (
          <li key={path} className="file-row" aria-current={path === current}>
            <span className="running-dot" data-state={state} role="img" aria-label={state} title={state} />
            <a className="file-link" href={pageUrl('notebook', path)} title={path}>
              {path}
            </a>
            <button
              className="icon-button"
              aria-label={`Shut down ${path}`}
              title="Shut down the kernel"
              onClick={() => void perform({ type: 'shut-down', path })}
            >
              <Power size={14} />
            </button>
          </li>
        ))}
      </ul>
    </section>
  )
}

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  if (event.key === 'ArrowLeft' || event.key === 'Backspace') return goToFolder(folderOf(useFiles.getState().folder))
  const rows = [...event.currentTarget.querySelectorAll<HTMLElement>('.file-link')]
  const at = rows.findIndex((row) => row.parentElement!.contains(document.activeElement))
  const next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: rows.length - 1 }[event.key]
  if (next === undefined) return
  event.preventDefault()
  rows[next]?.focus()
}

function uploadDropped({ items }: DataTransfer): void {
  const dropped = [...items].filter((item) => item.kind === 'file')
  const isFolder = (item: DataTransferItem): boolean => item.webkitGetAsEntry()?.isDirectory ?? false
  void uploadFiles(
    dropped.filter((item) => !isFolder(item)).map((item) => item.getAsFile()!),
    dropped.filter(isFolder).map((item) => `${item.getAsFile()?.name} is a folder. Drop the files that are in it.`),
  )
}

/** The served folder's files, and the notebooks that have a kernel. */
export function FilesPane(): ReactNode {
  const { folder, listing, progress, problem } = useFiles()
  const current = useStatus((status) => status.name)
  const kernelState = useStatus((status) => status.kernel.state)
  const [showsHidden, setShowsHidden] = useState(false)
  const [isDropping, setDropping] = useState(false)

  useEffect(() => {
    // A folder that has gone gives way to the served one.
    const poll = (): void => void (document.hidden || refresh().catch(() => refresh('').catch(() => {})))
    const timer = setInterval(poll, REFRESH_MS)
    poll()
    return () => clearInterval(timer)
  }, [current, kernelState])

  const drag = (event: DragEvent, isOver: boolean): void => {
    if (!event.dataTransfer.types.includes('Files')) return
    event.preventDefault()
    setDropping(isOver)
    if (event.type === 'drop') uploadDropped(event.dataTransfer)
  }

  const all = listing?.entries ?? []
  const hiddenCount = all.filter(({ name }) => name.startsWith('.')).length
  const entries = all.filter(({ name }) => showsHidden || !name.startsWith('.'))
  const running = new Set(listing?.running.map(({ path }) => path))
  const tabStop = entries.find(({ name }) => joinPath(folder, name) === current) ?? entries[0]
  return (
    <aside
      className="files"
      aria-label="Files"
      data-dropping={isDropping}
      onDragOver={(event) => drag(event, true)}
      onDragLeave={(event) => drag(event, false)}
      onDrop={(event) => drag(event, false)}
    >
      <header>
        <h2>Files</h2>
        <Menu label="New" items={() => NEW_ITEMS}>
          <Plus size={16} />
        </Menu>
        <button className="icon-button" aria-label="Upload" title="Upload, or drop files here" onClick={chooseUploads}>
          <Upload size={14} />
        </button>
      </header>
      {listing && <Breadcrumbs root={listing.root} folder={folder} />}
      {problem && <p role="alert">{problem}</p>}
      {progress && <p role="status">{progress}</p>}
      <div className="file-list" tabIndex={-1} onKeyDown={moveFocus}>
        <ul aria-label="In this folder">
          {entries.map((entry) => {
            const path = joinPath(folder, entry.name)
            const flags = { isCurrent: path === current, isRunning: running.has(path), isTabStop: entry === tabStop }
            return <FileRow key={path} path={path} {...entry} {...flags} />
          })}
        </ul>
        {listing && all.length === 0 && <p>This folder is empty.</p>}
        {Boolean(listing?.omitted) && <p>{listing!.omitted.toLocaleString('en')} more files are not listed.</p>}
        {hiddenCount > 0 && (
          <button className="quiet-button" onClick={() => setShowsHidden(!showsHidden)}>
            {showsHidden ? 'Hide' : 'Show'} {hiddenCount} hidden
          </button>
        )}
      </div>
      <Running notebooks={listing?.running ?? []} current={current} />
    </aside>
  )
}
