import { constants, copyFileSync, existsSync, lstatSync, realpathSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { PACKAGE_ROOT } from '../runtime/package-root.ts'

const WELCOME = 'welcome.ipynb'

/** The real path of a notebook in the served folder. It need not exist yet, but its folder must. */
export function resolveNotebook(root: string, name: string): string {
  if (!/\.ipynb$/i.test(name) || name.includes('\0')) throw new Error('its name does not end in .ipynb')
  const isInside = (path: string): boolean => {
    const inner = relative(root, path)
    return inner.split(sep)[0] !== '..' && !isAbsolute(inner)
  }
  const path = resolve(root, name)
  if (!isInside(path)) throw new Error('it is outside the served folder')
  if (!existsSync(dirname(path))) throw new Error('its folder does not exist')
  const exists = existsSync(path)
  if (!exists && lstatSync(path, { throwIfNoEntry: false })) throw new Error('it is a link that leads nowhere')
  const real = exists ? realpathSync(path) : join(realpathSync(dirname(path)), basename(path))
  if (!isInside(real)) throw new Error('it is a link that leads outside the served folder')
  return real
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
