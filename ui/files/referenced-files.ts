// The files that the open notebook's Markdown refers to. The server refuses any outside the served folder.
import { TEXT_EXTENSIONS } from '../../shared/protocol/files.ts'
import { useStatus } from '../connection/status.ts'
import { decodeReference, type LocalFiles } from '../outputs/local-files.ts'
import { contentUrl, folderOf, joinPath, pageUrl, readFile } from './api.ts'

const MAX_IMAGE_BYTES = 32 * 2 ** 20
const IMAGE_TYPES = new Map([
  ...['png', 'jpeg', 'gif', 'webp', 'avif', 'bmp'].map((name) => [name, `image/${name}`] as const),
  ['jpg', 'image/jpeg'],
  ['svg', 'image/svg+xml'],
])

/** As in Jupyter, a leading slash means the served folder. */
function pathOf(reference: string): string {
  const path = decodeReference(reference.replace(/[?#].*/s, ''))
  return path.startsWith('/') ? path.slice(1) : joinPath(folderOf(useStatus.getState().name), path)
}

function extensionOf(path: string): string {
  return path.slice(path.lastIndexOf('.') + 1).toLowerCase()
}

/** Not a blob's URL, which has our origin: an SVG that was opened from one would be a page of ours. */
async function image(reference: string): Promise<string> {
  const path = pathOf(reference)
  const type = IMAGE_TYPES.get(extensionOf(path))
  if (type === undefined) throw new Error(`${path} is not an image.`)
  const response = await readFile(path)
  if (Number(response.headers.get('Content-Length')) > MAX_IMAGE_BYTES) {
    await response.body?.cancel()
    throw new Error(`${path} is larger than ${MAX_IMAGE_BYTES / 2 ** 20} MiB.`)
  }
  const blob = new Blob([await response.arrayBuffer()], { type })
  return new Promise((resolve, reject) => {
    const reader = new FileReader()
    reader.addEventListener('load', () => resolve(reader.result as string))
    reader.addEventListener('error', () => reject(reader.error))
    reader.readAsDataURL(blob)
  })
}

function link(reference: string): string {
  const path = pathOf(reference)
  const extension = extensionOf(path)
  if (extension === 'ipynb' || extension === 'tape') return pageUrl(extension === 'tape' ? 'tape' : 'notebook', path)
  return TEXT_EXTENSIONS.includes(extension) ? pageUrl('text', path) : contentUrl(path)
}

export const referencedFiles: LocalFiles = { image, link }
