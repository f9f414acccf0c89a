// The file API. Paths are relative to the served folder, with `/` between their parts, and '' is the folder itself.
import { z } from 'zod'
import type { KernelStatus } from './client.ts'

/** GET with `?path=` gives a `Listing`. POST takes a `FileAction` as JSON, and gives a `FileResult`. */
export const FILES_PATH = '/files'
/** GET with `?path=` downloads a file. PUT uploads one, and replaces a file only if `If-Match` is `*` or its ETag. */
export const FILE_CONTENT_PATH = '/files/content'

export const MAX_UPLOAD_BYTES = 2 ** 30
export const MAX_ACTION_BYTES = 64 * 1024
export const MAX_LISTED_FILES = 5000

/** The status of a refusal to replace a file. */
export const STATUS_EXISTS = 412

/** The query parameter of the page that shows a file. `open` first makes a notebook for it. */
export type OpensAs = 'notebook' | 'tape' | 'text' | 'open'

/** The files that open as `text`. */
export const TEXT_EXTENSIONS: readonly string[] = 'ts mts cts js mjs cjs json md txt csv tsv log py yaml yml'.split(' ')

export interface FileEntry {
  readonly name: string
  readonly kind: 'folder' | 'file' | 'unavailable'
  readonly size?: number
  /** In milliseconds since 1970. */
  readonly modified?: number
  readonly opensAs?: OpensAs
  /** Why it is unavailable, as in "it is a link that leads nowhere". */
  readonly reason?: string
}

export interface RunningNotebook {
  readonly path: string
  readonly state: KernelStatus['state']
}

export interface Listing {
  /** The served folder's own name. */
  readonly root: string
  /** Folders first, then by name. */
  readonly entries: readonly FileEntry[]
  /** How many entries did not fit. */
  readonly omitted: number
  /** Every notebook that has a kernel, in any folder. */
  readonly running: readonly RunningNotebook[]
}

const path = z.string()

export const fileActionSchema = z.discriminatedUnion('type', [
  /** Makes an empty one in the folder `path`, under a name that is free. */
  z.object({ type: z.literal('new'), path, kind: z.enum(['notebook', 'folder', 'script']) }),
  z.object({ type: z.literal('rename'), path, to: path }),
  z.object({ type: z.literal('duplicate'), path }),
  z.object({ type: z.literal('delete'), path }),
  /** Finds or makes the notebook in which a file opens. */
  z.object({ type: z.literal('open'), path }),
  /** Finds or makes the user's copy of the lesson whose `file` is `path`. */
  z.object({ type: z.literal('lesson'), path }),
  z.object({ type: z.literal('shut-down'), path }),
])

export type FileAction = z.infer<typeof fileActionSchema>

export interface FileResult {
  /** What the action made, or else what it acted on. */
  readonly path: string
}
