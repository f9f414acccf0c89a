import { create } from 'zustand'
import { type FileAction, type Listing, MAX_UPLOAD_BYTES } from '../../shared/protocol/files.ts'
import { confirm } from '../app/Confirmation.tsx'
import { act, baseNameOf, ExistsError, folderOf, joinPath, listFolder, pageUrl, writeFile } from './api.ts'

/** Kept for the browser tab, so that the list stays open from one notebook to the next. */
const IS_OPEN_KEY = 'tapescope.files.open'

interface FilesStore {
  readonly isOpen: boolean
  readonly folder: string
  /** Of `folder`. Absent until it has come. */
  readonly listing: Listing | undefined
  /** The path whose name is being edited. */
  readonly renaming: string | undefined
  readonly progress: string | undefined
  readonly problem: string | undefined
}

export const useFiles = create<FilesStore>(() => ({
  isOpen: sessionStorage.getItem(IS_OPEN_KEY) === 'true',
  folder: folderOf(new URLSearchParams(location.search).get('notebook') ?? ''),
  listing: undefined,
  renaming: undefined,
  progress: undefined,
  problem: undefined,
}))

export function showFiles(isOpen: boolean): void {
  sessionStorage.setItem(IS_OPEN_KEY, String(isOpen))
  useFiles.setState({ isOpen })
}

function report(error: unknown): undefined {
  useFiles.setState({ problem: (error as Error).message })
  showFiles(true)
}

let lastListing = 0

/** Of two that overlap, only the later counts. */
export async function refresh(folder: string = useFiles.getState().folder): Promise<void> {
  const serial = ++lastListing
  const listing = await listFolder(folder)
  if (serial === lastListing) useFiles.setState({ folder, listing })
}

export function goToFolder(folder: string): void {
  useFiles.setState({ problem: undefined, renaming: undefined })
  refresh(folder).catch(report)
}

/** Gives the path of what was made, or shows why nothing was. */
export async function perform(action: FileAction): Promise<string | undefined> {
  useFiles.setState({ problem: undefined })
  const path = await act(action).catch(report)
  await refresh().catch(() => {})
  return path
}

export function startRenaming(path: string): void {
  showFiles(true)
  useFiles.setState({ renaming: path, problem: undefined })
  refresh(folderOf(path)).catch(report)
}

export async function createFile(kind: 'notebook' | 'folder' | 'script'): Promise<void> {
  const path = await perform({ type: 'new', path: useFiles.getState().folder, kind })
  if (path === undefined) return
  if (kind === 'notebook') location.assign(pageUrl('notebook', path))
  else startRenaming(path)
}

export async function deleteFile(path: string): Promise<void> {
  const question = { title: `Delete ${baseNameOf(path)}?`, detail: 'This cannot be undone.', action: 'Delete' }
  if (await confirm(question)) await perform({ type: 'delete', path })
}

function mayReplace(name: string): Promise<boolean> {
  return confirm({
    title: `Replace ${name}?`,
    detail: 'The folder has a file of this name already.',
    action: 'Replace',
  })
}

async function uploadFile(folder: string, file: File): Promise<void> {
  const path = joinPath(folder, file.name)
  if (file.size > MAX_UPLOAD_BYTES) {
    throw new Error(`${file.name} is larger than ${MAX_UPLOAD_BYTES / 2 ** 30} GiB. Copy it into the folder instead.`)
  }
  // Asking first saves sending the file twice. The server has the last word.
  if (!(await listFolder(folder)).entries.some(({ name }) => name === file.name)) {
    try {
      await writeFile(path, file)
      return
    } catch (error) {
      if (!(error instanceof ExistsError)) throw error
    }
  }
  if (await mayReplace(file.name)) await writeFile(path, file, '*')
}

/** One that fails does not stop the rest. */
export async function uploadFiles(files: readonly File[], problems: readonly string[] = []): Promise<void> {
  const { folder } = useFiles.getState()
  const reasons = [...problems]
  showFiles(true)
  for (const [index, file] of files.entries()) {
    const count = files.length > 1 ? ` (${index + 1} of ${files.length})` : ''
    useFiles.setState({ progress: `Uploading ${file.name}${count}…`, problem: undefined })
    await uploadFile(folder, file).catch((error: Error) => reasons.push(error.message))
  }
  await refresh().catch(() => {})
  useFiles.setState({ progress: undefined, problem: reasons.join('\n') || undefined })
}

export function chooseUploads(): void {
  const input = Object.assign(document.createElement('input'), { type: 'file', multiple: true })
  input.addEventListener('change', () => void uploadFiles([...input.files!]))
  input.click()
}
