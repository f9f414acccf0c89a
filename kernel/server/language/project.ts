// What TypeScript is told about the place where cells run. These files are in memory, in the notebook's folder.
import { existsSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { namesOf } from '../../../shared/notebook/names.ts'
import { PACKAGE_ROOT } from '../../runtime/package-root.ts'

/** Every file that is only in memory has a name that starts with this. */
export const VIRTUAL_PREFIX = '.tapescope-'
export const CONFIG_NAME = `${VIRTUAL_PREFIX}config.json`
export const INDEX_NAME = `${VIRTUAL_PREFIX}cells.ts`
const GLOBALS_NAME = `${VIRTUAL_PREFIX}globals.d.ts`
const CELL_GLOBALS = join(PACKAGE_ROOT, 'dist', 'kernel', 'session', 'cell-globals')

/** The folders in which Node looks for a package that code in `folder` imports. */
export function packageFolders(folder: string): string[] {
  return createRequire(join(folder, 'cell.js')).resolve.paths('package') ?? []
}

function findPackage(name: string, from: string): string | undefined {
  return packageFolders(from)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path))
}

/** A package that the user lacks may be one of ours, as it is when the cell runs. */
function ownPackages(folder: string): Record<string, string[]> {
  const manifest = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8')) as { dependencies: object }
  const paths: Record<string, string[]> = {}
  for (const name of Object.keys(manifest.dependencies)) {
    const own = findPackage(name, PACKAGE_ROOT)
    if (own && !findPackage(name, folder)) Object.assign(paths, { [name]: [own], [`${name}/*`]: [join(own, '*')] })
  }
  return paths
}

function config(folder: string): string {
  const compilerOptions = {
    target: 'esnext',
    lib: ['es2023', 'esnext.disposable'],
    module: 'preserve',
    moduleDetection: 'force',
    strict: true,
    useUnknownInCatchVariables: false,
    allowJs: true,
    allowImportingTsExtensions: true,
    noEmit: true,
    skipLibCheck: true,
    types: [findPackage('@types/node', PACKAGE_ROOT)],
    paths: { ...ownPackages(folder), tapescope: [join(PACKAGE_ROOT, 'dist', 'kernel', 'api', 'index.d.ts')] },
  }
  return JSON.stringify({ compilerOptions, files: [GLOBALS_NAME, INDEX_NAME] })
}

/** They are global, and not imported by each cell, because the user's files see them too. */
function globals(): string {
  const { declared } = namesOf(readFileSync(`${CELL_GLOBALS}.d.ts`, 'utf8').replace(/^import .*/gm, ''))
  return [
    "import * as tapescope from 'tapescope'",
    `import * as cell from ${JSON.stringify(`${CELL_GLOBALS}.js`)}`,
    'declare global {',
    'export import tf = tapescope',
    ...[...declared.keys()].map((name) => `export import ${name} = cell.${name}`),
    '}',
  ].join('\n')
}

export function projectFiles(folder: string): Map<string, string> {
  return new Map([
    [join(folder, CONFIG_NAME), config(folder)],
    [join(folder, GLOBALS_NAME), globals()],
  ])
}
