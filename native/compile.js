// Builds the addon: node native/compile.js TARGET.node [--sanitize LIST] [--arch ARCH] [--tensorflow]
// LIST is the value of the compiler's -fsanitize. An ARCH other than Node's own needs a cross compiler in CXX.
// With --tensorflow it builds tensorflow/ instead: that folder's addon, and beside it the program TARGET-host.
import { spawn, spawnSync } from 'node:child_process'
import { copyFileSync, cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs'
import { createRequire } from 'node:module'
import { availableParallelism, tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { parseArgs } from 'node:util'

const require = createRequire(import.meta.url)
const SOURCES = import.meta.dirname
const TENSORFLOW_SOURCES = join(SOURCES, 'tensorflow')
const IS_WINDOWS = process.platform === 'win32'

/** @param {string} tool */
function missing(tool) {
  const remedy = IS_WINDOWS
    ? 'Install Python 3 and the "Desktop development with C++" workload of the Visual Studio Build Tools'
    : process.platform === 'darwin'
      ? 'Run "xcode-select --install"'
      : 'Install g++, make and python3 (Debian and Ubuntu: "sudo apt install g++ make python3"; ' +
        'Fedora: "sudo dnf install gcc-c++ make python3")'
  return new Error(`Tapescope needs ${tool} to build its native engine, and found none.\n${remedy}, then try again.`)
}

/** @param {string} command A program, which may be followed by arguments, as in CXX="ccache g++". */
function runs(command) {
  const [program, ...rest] = existsSync(command) ? [command] : command.trim().split(/\s+/)
  return spawnSync(program, [...rest, '--version'], { stdio: 'ignore' }).status === 0
}

/** node-gyp looks for Python and Visual Studio itself, but notices a missing compiler only as a failed command. */
function checkTools() {
  if (IS_WINDOWS) return
  if (!runs(process.env.CXX || (process.platform === 'linux' ? 'g++' : 'c++'))) throw missing('a C++ compiler')
  if (!runs(process.env.MAKE || 'make')) throw missing('make')
}

/** Without these arguments node-gyp downloads the headers. On Windows it must, for the import library. */
function localHeaders() {
  const prefix = resolve(process.execPath, '..', '..')
  const isComplete = ['node_api.h', 'common.gypi'].every((file) => existsSync(join(prefix, 'include', 'node', file)))
  // The generated makefile does not quote this path.
  return isComplete && !IS_WINDOWS && !/\s/.test(prefix) ? [`--nodedir=${prefix}`] : []
}

/**
 * @param {number} done
 * @param {number} total
 */
function showProgress(done, total) {
  if (process.stderr.isTTY) process.stderr.write(`\r  compiling ${done}/${total}`)
  else if (done % 8 === 0 || done === total) process.stderr.write(`  compiling ${done}/${total}\n`)
}

/** @param {string} log What node-gyp printed. */
function explain(log) {
  if (/ERR! find Python/.test(log)) return missing('Python 3')
  if (/ERR! find VS/.test(log)) return missing('a C++ compiler')
  const advice = /ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ETIMEDOUT/.test(log)
    ? "Node's headers could not be downloaded. Go online once, or set npm_config_nodedir to a folder that has them."
    : 'The build failed. It needs a C++17 compiler.'
  return new Error(`${log.trimEnd().split('\n').slice(-60).join('\n')}\n${advice}`)
}

/**
 * @param {string} folder A copy of the sources.
 * @param {string} sanitize
 * @param {string} arch
 */
async function runNodeGyp(folder, sanitize, arch) {
  const total = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.cc')).length
  const options = ['--loglevel=error', `--arch=${arch}`, `--jobs=${availableParallelism()}`, ...localHeaders()]
  const script = require.resolve('node-gyp/bin/node-gyp.js')
  const child = spawn(process.execPath, [script, 'rebuild', ...options, '--', `-Dsanitize=${sanitize}`], {
    cwd: folder,
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  let log = ''
  let done = 0
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on('line', (line) => {
      // make names each object file, and MSBuild each source.
      if (/^\s+(CXX\(target\) .*\.o|\w+\.cc)$/.test(line)) showProgress(Math.min(++done, total), total)
      else log += `${line}\n`
    })
  }
  const status = await new Promise((settle, reject) => child.on('close', settle).on('error', reject))
  if (process.stderr.isTTY && done > 0) process.stderr.write('\n')
  if (status !== 0) throw explain(log)
}

/**
 * Copies and then renames, so that builds at the same time never see each other's halves.
 * @param {string} built
 * @param {string} target
 */
function install(built, target) {
  const partial = `${target}.${process.pid}.partial`
  try {
    copyFileSync(built, partial)
    renameSync(partial, target)
  } catch (error) {
    rmSync(partial, { force: true })
    // Windows will not replace a file that another process has built and loaded meanwhile.
    if (!IS_WINDOWS || !existsSync(target)) throw error
  }
}

/**
 * @param {string} target
 * @param {{ sanitize?: string, arch?: string, tensorflow?: boolean }} options
 */
async function compile(target, { sanitize = 'none', arch = process.arch, tensorflow = false }) {
  checkTools()
  mkdirSync(dirname(target), { recursive: true })
  const started = Date.now()
  process.stderr.write(
    tensorflow
      ? "Building Tapescope's link to libtensorflow. This happens once, and takes some seconds.\n"
      : "Building Tapescope's native engine. This happens once, and takes about a minute.\n",
  )
  const folder = mkdtempSync(join(tmpdir(), 'tapescope-build-'))
  process.on('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }))
  process.on('SIGINT', () => process.exit(130))

  if (tensorflow) cpSync(TENSORFLOW_SOURCES, folder, { recursive: true })
  else cpSync(SOURCES, folder, { recursive: true, filter: (path) => resolve(path) !== TENSORFLOW_SOURCES })
  const wrapper = dirname(require.resolve('node-addon-api/package.json'))
  for (const header of readdirSync(wrapper).filter((file) => file.endsWith('.h'))) {
    copyFileSync(join(wrapper, header), join(folder, header))
  }
  await runNodeGyp(folder, sanitize, arch)
  const built = join(folder, 'build', 'Release')
  const host = IS_WINDOWS ? 'host.exe' : 'host'
  // The addon comes last, because its presence says that the build is complete.
  if (tensorflow) install(join(built, host), `${target.replace(/\.node$/, '')}-${host}`)
  install(join(built, 'tapescope.node'), target)
  process.stderr.write(`Built in ${Math.round((Date.now() - started) / 1000)} s.\n`)
}

try {
  const { values, positionals } = parseArgs({
    options: { sanitize: { type: 'string' }, arch: { type: 'string' }, tensorflow: { type: 'boolean' } },
    allowPositionals: true,
  })
  if (positionals.length !== 1)
    throw new Error('Usage: node native/compile.js TARGET.node [--sanitize LIST] [--arch ARCH] [--tensorflow]')
  await compile(resolve(positionals[0]), values)
} catch (error) {
  process.stderr.write(`${error instanceof Error ? error.message : String(error)}\n`)
  process.exitCode = 1
}
