// Builds a Tapescope that has no dist/, and prints the folder of the package that then has one.
// A package from git with install scripts blocked also lacks the build's tools, so it is built in a copy that has them.
import { createHash } from 'node:crypto'
import * as fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { checkNodeVersion, exitOnFailure, NPM_OPTIONS, ROOT, runStep, setUp, SetupError } from './setup.js'

/** These take most of a checkout's node_modules, and the build uses none. */
const ONLY_FOR_CHECKS = /^(@tensorflow\/|@types\/(?!node$)|fast-check$|oxlint|playwright$|prettier$|vitest$)/

const manifest = JSON.parse(fs.readFileSync(join(ROOT, 'package.json'), 'utf8'))
/** @type {string[]} */
const contents = ['package.json', ...manifest.files].filter((name) => fs.existsSync(join(ROOT, name)))

/** npm gives every commit the same version, so only the contents tell two apart. */
function contentHash() {
  const hash = createHash('sha256')
  for (const path of contents.map((name) => join(ROOT, name))) {
    const names = fs.statSync(path).isDirectory() ? fs.readdirSync(path, { recursive: true, encoding: 'utf8' }) : ['']
    for (const name of names.sort()) {
      if (fs.statSync(join(path, name)).isFile()) hash.update(name).update(fs.readFileSync(join(path, name)))
    }
  }
  return hash.digest('hex').slice(0, 12)
}

/**
 * Unlike `cpSync`, this does not carry over permissions, which may forbid writing.
 * @param {string} from
 * @param {string} to
 */
function copy(from, to) {
  if (!fs.statSync(from).isDirectory()) return fs.writeFileSync(to, fs.readFileSync(from))
  fs.mkdirSync(to, { recursive: true })
  for (const name of fs.readdirSync(from)) copy(join(from, name), join(to, name))
}

/**
 * A new folder that is gone when the process ends.
 * @param {string} parent
 */
function scratchFolder(parent) {
  try {
    fs.mkdirSync(parent, { recursive: true })
    const folder = fs.mkdtempSync(join(parent, '.tapescope-building-'))
    process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 }))
    return folder
  } catch (error) {
    throw new SetupError(`Tapescope cannot write to ${parent}: ${error instanceof Error ? error.message : ''}`)
  }
}

/**
 * A rename shows all of a build or none of it. Of two builds at the same time, the first to finish stays.
 * @param {string} built
 * @param {string} target
 */
function publish(built, target) {
  try {
    fs.renameSync(built, target)
  } catch (error) {
    if (!fs.existsSync(target)) throw error
  }
}

/**
 * @param {string} title
 * @param {string[]} args
 * @param {string} folder
 */
function npm(title, args, folder) {
  // npx and npm scripts pass their settings down, and those may name another place to install to.
  const here = ['--prefix=.', '--global=false', '--dry-run=false', '--package-lock=true']
  runStep(title, 'npm', [...args, ...here, ...NPM_OPTIONS], 'Check the network connection, then try again.', folder)
}

/** @param {string} parent */
function buildCopyIn(parent) {
  console.error('Tapescope was installed without being built, so it builds itself now. This happens once.')
  const folder = join(scratchFolder(parent), 'tapescope')
  fs.mkdirSync(folder)
  for (const name of contents) copy(join(ROOT, name), join(folder, name))
  const tools = Object.entries(manifest.devDependencies).filter(([name]) => !ONLY_FOR_CHECKS.test(name))
  fs.writeFileSync(
    join(folder, 'package.json'),
    JSON.stringify({ ...manifest, devDependencies: Object.fromEntries(tools) }),
  )
  npm("Installing the build's tools", ['install', '--include=dev', '--include=optional'], folder)
  runStep('Building', process.execPath, ['scripts/setup.js', '--no-addon'], 'The errors are above.', folder)
  return folder
}

function buildInPackage() {
  const folder = buildCopyIn(tmpdir())
  // A rename cannot cross from one file system to another.
  const arrived = join(scratchFolder(ROOT), 'dist')
  copy(join(folder, 'dist'), arrived)
  publish(arrived, join(ROOT, 'dist'))
}

/** @param {string} target */
function buildInCache(target) {
  const folder = buildCopyIn(dirname(target))
  npm("Removing the build's tools", ['prune', '--omit=dev'], folder)
  publish(folder, target)
  const types = join(target, 'dist', 'kernel', 'api', 'index.d.ts')
  console.error(`${ROOT} is read-only, so the build is in your cache folder. The types are in ${types}`)
}

/** @param {string} folder */
function isWritable(folder) {
  // On Windows, `access` does not look at a folder's permissions.
  try {
    fs.rmdirSync(fs.mkdtempSync(join(folder, '.tapescope-building-')))
    return true
  } catch {
    return false
  }
}

process.on('SIGINT', () => process.exit(130))
// Under a test runner's NODE_ENV, Vite would bundle React's slow development build.
process.env.NODE_ENV = 'production'
exitOnFailure(checkNodeVersion)

let built = ROOT
// npm leaves the lock file out of a package, so only a checkout has one.
if (fs.existsSync(join(ROOT, 'package-lock.json'))) setUp()
else if (isWritable(ROOT)) exitOnFailure(buildInPackage)
else {
  const { default: envPaths } = await import('env-paths')
  built = join(
    envPaths('tapescope', { suffix: '' }).cache,
    `package-${process.platform}-${process.arch}-${contentHash()}`,
  )
  if (!fs.existsSync(built)) exitOnFailure(() => buildInCache(built))
}
process.stdout.write(built)
