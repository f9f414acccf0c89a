// A text file that is open for editing. It is saved as it is typed, but never over a change that was made elsewhere.
import { create } from 'zustand'
import { MAX_SOURCE_LENGTH } from '../editor/extensions.ts'
import { ExistsError, readFile, writeFile } from './api.ts'

const SAVE_DELAY_MS = 500

interface TextFile {
  /** With `\n` between lines. Absent until it has been read. */
  readonly text: string | undefined
  readonly state: 'saved' | 'unsaved' | 'conflict' | 'failed'
  /** Why it could not be read or saved. */
  readonly reason: string | undefined
}

export const useTextFile = create<TextFile>(() => ({ text: undefined, state: 'saved', reason: undefined }))

/** The file as it was last read or written. It keeps its byte order mark and its kind of line break. */
let known: { path: string; version: string; mark: string; lineBreak: string } | undefined
let timer: number | undefined
let isSaving = false

async function decode(path: string, response: Response): Promise<string> {
  if (Number(response.headers.get('Content-Length')) > MAX_SOURCE_LENGTH) {
    await response.body?.cancel()
    throw new Error(
      `${path} is larger than ${MAX_SOURCE_LENGTH / 2 ** 20} MiB. It can be downloaded, but not edited here.`,
    )
  }
  const bytes = await response.arrayBuffer()
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes)
  } catch {
    throw new Error(`${path} is not UTF-8 text. It can be downloaded, but not edited here.`)
  }
}

/** Shows what is on disk, unless the user types meanwhile. */
export async function load(path: string): Promise<void> {
  const before = useTextFile.getState().text
  try {
    const response = await readFile(path)
    const content = await decode(path, response)
    if (useTextFile.getState().text !== before) return
    const mark = content.startsWith('\uFEFF') ? '\uFEFF' : ''
    known = { path, version: response.headers.get('ETag')!, mark, lineBreak: /\r?\n/.exec(content)?.[0] ?? '\n' }
    useTextFile.setState({
      text: content.slice(mark.length).replace(/\r\n?/g, '\n'),
      state: 'saved',
      reason: undefined,
    })
  } catch (error) {
    useTextFile.setState({ reason: (error as Error).message })
  }
}

export async function save(isForced: boolean = false): Promise<void> {
  const { text, state } = useTextFile.getState()
  if (known === undefined || isSaving || state === 'saved' || (state === 'conflict' && !isForced)) return
  isSaving = true
  try {
    const body = new Blob([known.mark, text!.replaceAll('\n', known.lineBreak)])
    known.version = await writeFile(known.path, body, isForced ? '*' : known.version)
    const isCurrent = useTextFile.getState().text === text
    useTextFile.setState({ state: isCurrent ? 'saved' : 'unsaved', reason: undefined })
    if (!isCurrent) saveSoon()
  } catch (error) {
    useTextFile.setState({
      state: error instanceof ExistsError ? 'conflict' : 'failed',
      reason: (error as Error).message,
    })
  } finally {
    isSaving = false
  }
}

function saveSoon(): void {
  clearTimeout(timer)
  timer = window.setTimeout(() => void save(), SAVE_DELAY_MS)
}

export function setText(text: string): void {
  useTextFile.setState(({ state }) => ({ text, state: state === 'saved' ? 'unsaved' : state }))
  saveSoon()
}

// The user is on the way to a notebook that imports the file, or back from a program that changed it.
addEventListener('blur', () => void save())
addEventListener('focus', () => void (known && useTextFile.getState().state === 'saved' && load(known.path)))
addEventListener('beforeunload', (event) => {
  if (useTextFile.getState().state !== 'saved') event.preventDefault()
})
