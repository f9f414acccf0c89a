import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { accessSync, constants, existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import envPaths from 'env-paths'
import { TapescopeError } from '../errors.ts'
import { PACKAGE_ROOT } from '../package-root.ts'

const SOURCES = join(PACKAGE_ROOT, 'native')

/** The link to libtensorflow, in `native/tensorflow/`, is built apart from the engine and only for those who use it. */
type Part = 'engine' | 'tensorflow'

/** Names a build by its sources and platform, so that a stale addon is never loaded. */
function addonFileName(part: Part): string {
  const hash = createHash('sha256')
  const files = readdirSync(SOURCES, { recursive: true, encoding: 'utf8' }).filter(
    (file) => /\.(cc|h|gyp)$/.test(file) && file.startsWith('tensorflow') === (part === 'tensorflow'),
  )
  for (const file of files.sort()) hash.update(readFileSync(join(SOURCES, file)))
  return `${part === 'engine' ? 'tapescope' : part}-${process.platform}-${process.arch}-${hash.digest('hex').slice(0, 12)}.node`
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK)
    return true
  } catch {
    return false
  }
}

/** The path of the addon. If it is missing it is built first, in the package or else in the user's cache folder. */
export function findOrBuildAddon(part: Part = 'engine'): string {
  const name = addonFileName(part)
  const inPackage = join(PACKAGE_ROOT, 'build', name)
  if (existsSync(inPackage)) return inPackage
  const inCache = join(envPaths('tapescope', { suffix: '' }).cache, name)
  if (existsSync(inCache)) return inCache

  const target = isWritable(PACKAGE_ROOT) ? inPackage : inCache
  // A process of its own can report progress while this one waits. It writes to stderr: stdout is the user's.
  const command = [join(SOURCES, 'compile.js'), target, ...(part === 'tensorflow' ? ['--tensorflow'] : [])]
  if (spawnSync(process.execPath, command, { stdio: ['ignore', 2, 2] }).status !== 0) {
    throw new TapescopeError(
      'FAILED_PRECONDITION',
      `Tapescope's ${part === 'engine' ? 'native engine' : 'link to libtensorflow'} could not be built; the reason is above.`,
    )
  }
  return target
}
