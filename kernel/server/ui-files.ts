import { readFile } from 'node:fs/promises'
import { extname, join } from 'node:path'
import { PACKAGE_ROOT } from '../runtime/package-root.ts'

const UI_FOLDER = join(PACKAGE_ROOT, 'dist', 'ui')

/** One name with no folder in it, so no request can reach outside the bundle. */
const ASSET_PATH = /^\/assets\/\w[\w.-]*$/

const CONTENT_TYPES: Readonly<Record<string, string>> = {
  '.css': 'text/css; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.ttf': 'font/ttf',
  '.woff': 'font/woff',
  '.woff2': 'font/woff2',
}

/** The page or one of its assets, if there is such a file. The page's links to the others get `assetPrefix`. */
export async function readUiFile(
  path: string,
  assetPrefix: string,
): Promise<{ type: string; body: Buffer | string } | undefined> {
  try {
    if (path === '/') {
      const page = await readFile(join(UI_FOLDER, 'index.html'), 'utf8')
      return { type: 'text/html; charset=utf-8', body: page.replaceAll('"./assets/', `"${assetPrefix}/assets/`) }
    }
    const type = CONTENT_TYPES[extname(path)]
    return type && ASSET_PATH.test(path) ? { type, body: await readFile(join(UI_FOLDER, path)) } : undefined
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined
    throw error
  }
}
