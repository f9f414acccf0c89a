import { Ellipsis, File, FileCode, FileX, Folder, type LucideIcon, NotebookText, Waypoints } from 'lucide-react'
import { type KeyboardEvent, memo, type ReactNode, useRef } from 'react'
import type { FileEntry, OpensAs } from '../../shared/protocol/files.ts'
import { Menu, type MenuItem } from '../app/Menu.tsx'
import { baseNameOf, downloadFile, folderOf, joinPath, pageUrl } from './api.ts'
import { deleteFile, goToFolder, perform, startRenaming, useFiles } from './store.ts'

const ICONS: Readonly<Record<OpensAs | FileEntry['kind'], LucideIcon>> = {
  notebook: NotebookText,
  tape: Waypoints,
  text: FileCode,
  open: Waypoints,
  folder: Folder,
  file: File,
  unavailable: FileX,
}

function describe({ name, size, modified, reason }: FileEntry): string {
  if (reason !== undefined) return `${name}: ${reason}`
  const bytes = size?.toLocaleString('en', { notation: 'compact', style: 'unit', unit: 'byte', unitDisplay: 'narrow' })
  return [name, bytes?.replace('BB', 'GB'), `Changed ${new Date(modified!).toLocaleString()}`]
    .filter(Boolean)
    .join('\n')
}

function focusRow(path: string): void {
  requestAnimationFrame(() => document.querySelector<HTMLElement>(`[data-path="${CSS.escape(path)}"]`)?.focus())
}

function NameInput({ path }: { path: string }): ReactNode {
  const name = baseNameOf(path)
  /** Whether the editing is over, once the tries so far have ended. */
  const isOver = useRef(Promise.resolve(false))
  const attempt = async (typed: string, isLeaving: boolean): Promise<boolean> => {
    // Without its extension a notebook would no longer open.
    const given = /\.ipynb$/i.test(name) && !/\.ipynb$/i.test(typed) ? `${typed}.ipynb` : typed
    const to = joinPath(folderOf(path), given)
    const renamed = typed === '' || given === name ? path : await perform({ type: 'rename', path, to })
    if (renamed === undefined && !isLeaving) return false
    useFiles.setState((files) => (files.renaming === path ? { renaming: undefined } : files))
    if (!isLeaving) focusRow(renamed!)
    return true
  }
  // A name that is entered while the one before is still being refused waits for its turn.
  const finish = (typed: string, isLeaving: boolean): void => {
    isOver.current = isOver.current.then((over) => over || attempt(typed, isLeaving))
  }
  return (
    <input
      className="input"
      aria-label={`New name for ${name}`}
      defaultValue={name}
      spellCheck={false}
      autoFocus
      onFocus={({ target }) => target.setSelectionRange(0, name.replace(/(?<=.)\.[^.]*$/, '').length)}
      onBlur={({ target }) => finish(target.value.trim(), true)}
      onKeyDown={(event) => {
        event.stopPropagation()
        if (event.key === 'Enter') finish(event.currentTarget.value.trim(), false)
        if (event.key === 'Escape') finish('', false)
      }}
    />
  )
}

function menuOf(path: string, { kind, opensAs }: FileEntry, isRunning: boolean): MenuItem[] {
  const items: (MenuItem | false | undefined)[] = [
    opensAs && { label: 'Open in a new tab', run: () => open(pageUrl(opensAs, path), '_blank', 'noopener') },
    { label: 'Rename', keys: 'F2', run: () => startRenaming(path) },
    kind === 'file' && { label: 'Duplicate', run: () => perform({ type: 'duplicate', path }) },
    kind === 'file' && { label: 'Download', run: () => downloadFile(path) },
    isRunning && { label: 'Shut down the kernel', run: () => perform({ type: 'shut-down', path }) },
    { label: 'Delete…', keys: 'Del', startsGroup: true, run: () => deleteFile(path) },
  ]
  return items.filter((item) => item !== false && item !== undefined)
}

interface Props extends FileEntry {
  readonly path: string
  readonly isCurrent: boolean
  readonly isRunning: boolean
  /** Tab stops at one row, and the arrow keys reach the others. */
  readonly isTabStop: boolean
}

export const FileRow = memo(function FileRow({ path, isCurrent, isRunning, isTabStop, ...entry }: Props): ReactNode {
  const { name, kind, opensAs } = entry
  const row = useRef<HTMLLIElement>(null)
  const isRenaming = useFiles((files) => files.renaming === path)
  const Icon = ICONS[opensAs ?? kind]
  const openMenu = (): void => row.current!.querySelector<HTMLElement>('[aria-haspopup]')?.click()
  const onKeyDown = ({ key }: KeyboardEvent): void => {
    if (key === 'F2') startRenaming(path)
    if (key === 'Delete') void deleteFile(path)
    if (key === 'ArrowRight') openMenu()
  }
  const face = { className: 'file-link', 'data-path': path, title: describe(entry), tabIndex: isTabStop ? 0 : -1 }
  return (
    <li
      ref={row}
      className="file-row"
      data-kind={kind}
      aria-current={isCurrent}
      onKeyDown={onKeyDown}
      onContextMenu={(event) => {
        if (isRenaming) return
        event.preventDefault()
        // A menu that opened while the button is down would close as it comes up.
        if (event.buttons === 0) openMenu()
        else addEventListener('pointerup', () => setTimeout(openMenu), { once: true })
      }}
    >
      <Icon size={14} aria-hidden />
      {isRenaming ? (
        <NameInput path={path} />
      ) : (
        <>
          {opensAs ? (
            <a
              {...face}
              href={pageUrl(opensAs, path)}
              target={['tape', 'text'].includes(opensAs) ? '_blank' : undefined}
            >
              {name}
            </a>
          ) : (
            <button {...face} onClick={() => (kind === 'folder' ? goToFolder(path) : openMenu())}>
              {name}
            </button>
          )}
          {isRunning && <span className="running-dot" role="img" aria-label="has a kernel" />}
          <Menu label={`Actions for ${name}`} tabIndex={face.tabIndex} items={() => menuOf(path, entry, isRunning)}>
            <Ellipsis size={14} />
          </Menu>
        </>
      )}
    </li>
  )
})
