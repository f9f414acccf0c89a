import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmdirSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { isNonGlibcLinuxSync } from 'detect-libc'
import envPaths from 'env-paths'
import { TapescopeError } from '../errors.ts'
import { PACKAGE_ROOT } from '../package-root.ts'

const SOURCES = join(PACKAGE_ROOT, 'native')

/** The link to libtensorflow, in `native/tensorflow/`, is built apart from the engine and only for those who use it. */
type Part = 'engine' | 'tensorflow'

/** Names a build by its sources and platform, so that a stale addon is never loaded. */
export function addonFileName(part: Part, arch: string = process.arch): string {
  const hash = createHash('sha256')
  const files = readdirSync(SOURCES, { recursive: true, encoding: 'utf8' }).filter(
    (file) => /\.(cc|h|gyp)$/.test(file) && file.startsWith('tensorflow') === (part === 'tensorflow'),
  )
  for (const file of files.sort()) hash.update(readFileSync(join(SOURCES, file)))
  // musl's loader may accept an addon that was linked for glibc, which then crashes.
  const platform = isNonGlibcLinuxSync() ? 'linuxmusl' : process.platform
  return `${part === 'engine' ? 'tapescope' : part}-${platform}-${arch}-${hash.digest('hex').slice(0, 12)}.node`
}

/** It tries, because on Windows `access` does not look at a folder's permissions. */
function isWritable(folder: string): boolean {
  try {
    rmdirSync(mkdtempSync(join(folder, '.tapescope-building-')))
    return true
  } catch {
    return false
  }
}

/** Tries to load an addon, and returns the reason if it cannot. */
type Trial = (path: string) => string | undefined

const loadHere: Trial = (path) => {
  try {
    createRequire(import.meta.url)(path)
    return undefined
  } catch (error) {
    return (error as Error).message.split('\n')[0]
  }
}

const loadElsewhere: Trial = (path) => {
  const script = 'try { process.dlopen({ exports: {} }, process.argv[1]) } catch (error) { console.log(error.message) }'
  const { stdout } = spawnSync(process.execPath, ['--eval', script, path], { encoding: 'utf8', windowsHide: true })
  return stdout?.split('\n')[0].trim() || undefined
}

function findOrBuild(part: Part, trial: Trial): string {
  const name = addonFileName(part)
  const prebuilt = join(PACKAGE_ROOT, 'prebuilds', name)
  // The system's libraries may be older than those that it was linked with.
  const refusal = existsSync(prebuilt) ? trial(prebuilt) : undefined
  if (existsSync(prebuilt) && refusal === undefined) return prebuilt
  const inPackage = join(PACKAGE_ROOT, 'build', name)
  if (existsSync(inPackage)) return inPackage
  const inCache = join(envPaths('tapescope', { suffix: '' }).cache, name)
  if (existsSync(inCache)) return inCache

  if (refusal !== undefined) console.error(`Tapescope's prebuilt engine does not load on this system: ${refusal}`)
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

/** The path of the addon. If no prebuilt one loads, it is built first, in the package or else in the user's cache folder. */
export function findOrBuildAddon(part: Part = 'engine'): string {
  return findOrBuild(part, loadHere)
}

/** Builds the engine if that is needed, for a process that starts kernels but must not load it. */
export function provideEngine(): void {
  if (!process.env.TAPESCOPE_ADDON) findOrBuild('engine', loadElsewhere)
}
