// The page's side of the file API. A request that fails throws the server's explanation.
import {
  FILE_CONTENT_PATH,
  type FileAction,
  type FileResult,
  FILES_PATH,
  type Listing,
  type OpensAs,
  STATUS_EXISTS,
} from '../../shared/protocol/files.ts'

/** The server would have had to replace a file. */
export class ExistsError extends Error {}

function urlOf(route: string, query: Record<string, string> = {}): string {
  const token = new URLSearchParams(location.search).get('token') ?? ''
  return `${route}?${new URLSearchParams({ ...query, token })}`
}

export function pageUrl(opensAs: OpensAs, path: string): string {
  return urlOf('/', { [opensAs]: path })
}

export function contentUrl(path: string): string {
  return urlOf(FILE_CONTENT_PATH, { path })
}

export function joinPath(folder: string, name: string): string {
  return folder === '' ? name : `${folder}/${name}`
}

export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')))
}

export function baseNameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1)
}

async function request(url: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init).catch(() => {
    throw new Error('The server cannot be reached.')
  })
  if (response.ok) return response
  throw new (response.status === STATUS_EXISTS ? ExistsError : Error)(await response.text())
}

export async function listFolder(path: string): Promise<Listing> {
  return (await (await request(urlOf(FILES_PATH, { path }))).json()) as Listing
}

/** Gives the path of what the action made. */
export async function act(action: FileAction): Promise<string> {
  const response = await request(urlOf(FILES_PATH), { method: 'POST', body: JSON.stringify(action) })
  return ((await response.json()) as FileResult).path
}

export function readFile(path: string): Promise<Response> {
  return request(contentUrl(path))
}

/** `replaces` is the version of the file that may be replaced, or `*` for any. Gives the new version. */
export async function writeFile(path: string, body: Blob, replaces?: string): Promise<string> {
  const headers = replaces === undefined ? undefined : { 'If-Match': replaces }
  const response = await request(contentUrl(path), { method: 'PUT', body, headers })
  return response.headers.get('ETag')!
}

export function downloadFile(path: string): void {
  const href = contentUrl(path)
  Object.assign(document.createElement('a'), { href, download: baseNameOf(path) }).click()
}
