import { constants, copyFileSync, existsSync, lstatSync, realpathSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { PACKAGE_ROOT } from '../runtime/package-root.ts'

const WELCOME = 'welcome.ipynb'

export function isWithin(folder: string, path: string): boolean {
  const inner = relative(folder, path)
  return inner.split(sep)[0] !== '..' && !isAbsolute(inner)
}

/** What pages call a path in the served folder. */
export function nameWithin(root: string, path: string): string {
  return relative(root, path).replaceAll(sep, '/')
}

/** Where a name is in the served folder. Its folders are resolved, but if it is itself a link, this is the link. */
export function resolveEntry(root: string, name: string): string {
  if (name.includes('\0')) throw new Error('its name has a null character')
  const path = resolve(root, name)
  if (!isWithin(root, path)) throw new Error('it is outside the served folder')
  if (relative(root, path) === '') return root
  if (!existsSync(dirname(path))) throw new Error('its folder does not exist')
  const folder = realpathSync(dirname(path))
  if (!isWithin(root, folder)) throw new Error('it is behind a link that leads outside the served folder')
  return join(folder, basename(path))
}

/** The real path of something in the served folder. It need not exist yet, but its folder must. */
export function resolveTarget(root: string, name: string): string {
  const path = resolveEntry(root, name)
  if (!lstatSync(path, { throwIfNoEntry: false })) return path
  if (!existsSync(path)) throw new Error('it is a link that leads nowhere')
  const real = realpathSync(path)
  if (!isWithin(root, real)) throw new Error('it is a link that leads outside the served folder')
  return real
}

export function resolveNotebook(root: string, name: string): string {
  if (!/\.ipynb$/i.test(name)) throw new Error('its name does not end in .ipynb')
  return resolveTarget(root, name)
}

/** Puts a copy of the welcome notebook in the folder, unless it has a file of that name, and returns the name. */
export function provideWelcome(root: string): string {
  try {
    copyFileSync(join(PACKAGE_ROOT, 'notebooks', WELCOME), join(root, WELCOME), constants.COPYFILE_EXCL)
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    if (code !== 'EEXIST') throw new Error(`Cannot put the welcome notebook in ${root} (${message}).`, { cause: error })
  }
  return WELCOME
}
