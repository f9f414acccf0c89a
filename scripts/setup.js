// Brings a checkout up to date: packages, kernel, native engine and UI, each only when it is stale.
// With --no-addon it leaves the engine to its first use, so that npm can prepare a package where there is no compiler.
// It imports nothing from node_modules, because on a fresh clone it runs before they exist.
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'

export const ROOT = fileURLToPath(new URL('..', import.meta.url))
const DIST = join(ROOT, 'dist')
const NOTICES = 'scripts/licence-notices.js'
const OLDEST_NODE = [20, 20]
/** No package needs its scripts, and our own `prepare` would start this file again. */
export const NPM_OPTIONS = ['--ignore-scripts', '--no-audit', '--no-fund']

/** A failure whose message is all that the user needs to see. */
export class SetupError extends Error {}

/** @param {string} path */
function readJson(path) {
  return JSON.parse(readFileSync(join(ROOT, path), 'utf8'))
}

/**
 * Runs one step. Its output goes to stderr, so that stdout stays the program's own.
 * @param {string} title
 * @param {string} command
 * @param {string[]} args
 * @param {string} advice what to tell the user if the step fails
 * @param {string} [cwd]
 */
export function runStep(title, command, args, advice, cwd = ROOT) {
  console.error(`${title}…`)
  const start = performance.now()
  // On Windows npm is a batch file, which only a shell can start.
  const shell = command === 'npm' && process.platform === 'win32'
  const { status, error } = spawnSync(command, args, { cwd, stdio: ['ignore', 2, 2], shell })
  if (status !== 0) throw new SetupError(`${title} failed${error ? ` (${error.message})` : ''}. ${advice}`)
  console.error(`  done in ${((performance.now() - start) / 1000).toFixed(1)} s`)
}

export function checkNodeVersion() {
  const [major, minor] = process.versions.node.split('.').map(Number)
  if (major < OLDEST_NODE[0] || (major === OLDEST_NODE[0] && minor < OLDEST_NODE[1])) {
    throw new SetupError(`Tapescope needs Node.js ${OLDEST_NODE.join('.')} or later, but this is ${process.version}.`)
  }
}

/** npm lists what it installed in node_modules/.package-lock.json. */
function arePackagesCurrent() {
  if (!existsSync(join(ROOT, 'node_modules/.package-lock.json'))) return false
  const installed = readJson('node_modules/.package-lock.json').packages
  return Object.entries(readJson('package-lock.json').packages).every(
    ([path, wanted]) => path === '' || wanted.optional || installed[path]?.version === wanted.version,
  )
}

function installPackages() {
  if (arePackagesCurrent()) return
  const verb = existsSync(join(ROOT, 'node_modules')) ? 'install' : 'ci'
  const args = [verb, '--include=dev', ...NPM_OPTIONS]
  runStep('Installing packages', 'npm', args, 'Check the network connection, then try again.')
}

/**
 * Changes when a file under one of the paths is added, removed or written.
 * @param {string[]} paths
 */
export function fingerprint(paths) {
  const hash = createHash('sha256')
  for (const path of paths.map((relative) => join(ROOT, relative)).filter(existsSync)) {
    const names = statSync(path).isDirectory() ? readdirSync(path, { recursive: true, encoding: 'utf8' }) : ['']
    for (const name of names.sort()) {
      const file = statSync(join(path, name), { throwIfNoEntry: false })
      if (file?.isFile()) hash.update(`${name} ${file.size} ${file.mtimeMs}\n`)
    }
  }
  return hash.digest('hex')
}

/**
 * @param {string} output a folder in dist/
 * @param {string[]} inputs
 * @param {() => void} build
 */
function buildIfStale(output, inputs, build) {
  const stamp = join(DIST, output, '.built-from')
  const current = fingerprint([...inputs, 'package-lock.json'])
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === current) return
  build()
  mkdirSync(join(DIST, output), { recursive: true })
  writeFileSync(stamp, current)
}

export function compileKernel() {
  buildIfStale('kernel', ['kernel', 'shared', 'tsconfig.json', 'scripts/bundle-kernel.js', NOTICES], () => {
    // Neither tool removes the output of a source that is gone.
    for (const folder of ['kernel', 'shared']) rmSync(join(DIST, folder), { recursive: true, force: true })
    // Types are `npm run typecheck`'s job: a type error does not keep the program from starting.
    const tsc = [join(ROOT, 'node_modules/typescript/bin/tsc'), '-p', '.', '--noCheck', '--emitDeclarationOnly']
    runStep("Writing the kernel's types", process.execPath, tsc, 'The errors are above.')
    const rolldown = [join(ROOT, 'scripts/bundle-kernel.js')]
    runStep('Bundling the kernel', process.execPath, rolldown, 'The errors are above.')
  })
}

/**
 * Loads a module of the kernel in a new process, and says whether that worked. A build reports its own progress there.
 * @param {string} path
 * @param {string} [use] the source of a function that is given the module
 */
function loads(path, use = '() => {}') {
  const url = JSON.stringify(pathToFileURL(join(DIST, path)).href)
  const script = `import(${url}).then(${use}).catch((error) => { console.error(error.message); process.exit(1) })`
  return spawnSync(process.execPath, ['--eval', script], { stdio: ['ignore', 2, 2] }).status === 0
}

/** Loading the addon builds it if it is stale. */
export function buildAddon() {
  if (!loads('kernel/runtime/native/addon.js')) {
    throw new SetupError('Tapescope cannot run without its native engine. Mend the cause above, then try again.')
  }
  // Otherwise the first op on TensorFlow would wait for this. The rest works without it, so it may fail.
  if (process.env.TAPESCOPE_LIBTENSORFLOW) loads('kernel/devices/tensorflow/link.js', '({ link }) => link()')
}

function bundleUi() {
  const vite = [join(ROOT, 'node_modules/vite/bin/vite.js'), 'build', '--logLevel', 'warn']
  buildIfStale('ui', ['ui', 'shared', 'vite.config.ts', NOTICES], () => {
    runStep('Bundling the UI', process.execPath, vite, 'The errors are above.')
  })
  buildIfStale('offline', ['ui', 'shared', 'vite.offline.config.ts', NOTICES], () => {
    for (const mode of ['notebook', 'tape']) {
      const args = [...vite, '--config', 'vite.offline.config.ts', '--mode', mode]
      runStep(`Bundling the offline ${mode} viewer`, process.execPath, args, 'The errors are above.')
    }
  })
}

/**
 * Ends the process with the reason if a step fails.
 * @param {() => void} steps
 */
export function exitOnFailure(steps) {
  try {
    steps()
  } catch (error) {
    if (!(error instanceof SetupError)) throw error
    console.error(`\n${error.message}`)
    process.exit(1)
  }
}

/** Does every step that is due. */
export function setUp({ withAddon = true } = {}) {
  exitOnFailure(() => {
    checkNodeVersion()
    installPackages()
    compileKernel()
    if (withAddon) buildAddon()
    bundleUi()
  })
}

if (realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  setUp({ withAddon: !process.argv.includes('--no-addon') })
}
