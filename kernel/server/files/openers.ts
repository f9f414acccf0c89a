// How a file of each extension opens from the file list. One with no row here can only be downloaded.
import { extname } from 'node:path'
import type { CellType } from '../../../shared/notebook/document.ts'
import { type OpensAs, TEXT_EXTENSIONS } from '../../../shared/protocol/files.ts'
import { graphDefNotebook } from './graph-def-notebook.ts'

/** The cells of a notebook that is made beside a file to work with it. `name` is the file's, with no folder. */
export type ReadyNotebook = (
  name: string,
  path: string,
) => readonly { readonly type: CellType; readonly source: string }[]

const OPENERS: Readonly<Record<string, Exclude<OpensAs, 'open'> | ReadyNotebook>> = {
  '.ipynb': 'notebook',
  '.tape': 'tape',
  ...Object.fromEntries(TEXT_EXTENSIONS.map((extension) => [`.${extension}`, 'text' as const])),
  '.pb': graphDefNotebook,
}

export function opensAs(name: string): OpensAs | undefined {
  const opener = OPENERS[extname(name).toLowerCase()] as (typeof OPENERS)[string] | undefined
  return typeof opener === 'function' ? 'open' : opener
}

export function readyNotebookFor(name: string): ReadyNotebook | undefined {
  const opener = OPENERS[extname(name).toLowerCase()]
  return typeof opener === 'function' ? opener : undefined
}
