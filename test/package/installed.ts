// Packs the checkout as it was last built, and installs the package in a project of its own.
import { execFile, spawnSync } from 'node:child_process'
import { chmodSync, cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { findOrBuildAddon } from '../../kernel/runtime/native/build.ts'
import { PACKAGE_ROOT } from '../../kernel/runtime/package-root.ts'

export const MANIFEST = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8'))

const NOBODY = { uid: 65534, gid: 65534 }
/** Root could write anywhere. Where Node is in root's home, nobody else can start it. */
export const USER = process.getuid?.() === 0 && spawnSync(process.execPath, ['-v'], NOBODY).status === 0 ? NOBODY : {}

export function run(program: string, args: string[], options) {
  // On Windows npm is a batch file, which only a shell can start.
  const shell = process.platform === 'win32' && /^np[mx]$/.test(program)
  return new Promise<{ failed: boolean; stdout: string; stderr: string }>((resolve) =>
    execFile(program, args, { shell, encoding: 'utf8', ...options }, (error, stdout, stderr) =>
      resolve({ failed: error !== null, stdout: String(stdout), stderr: String(stderr) }),
    ),
  )
}

async function npm(args: string[], cwd: string) {
  const { failed, stderr } = await run('npm', [...args, '--ignore-scripts', '--no-audit', '--no-fund'], { cwd })
  if (failed) throw new Error(stderr)
}

/** The addon that the other tests use stands in for the prebuilds, which take minutes to make. */
async function pack(folder: string) {
  for (const name of ['.gitignore', 'LICENSE', 'README.md', ...MANIFEST.files]) {
    const path = join(PACKAGE_ROOT, name)
    if (name !== 'prebuilds' && existsSync(path)) cpSync(path, join(folder, name), { recursive: true })
  }
  const addon = findOrBuildAddon()
  cpSync(addon, join(folder, 'prebuilds', basename(addon)))
  // npm 10 runs `prepare` in spite of --ignore-scripts.
  const scripts = { ...MANIFEST.scripts, prepare: undefined }
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ ...MANIFEST, scripts }))
  await npm(['pack'], folder)
}

/** Makes `project/`, which has the package, and `home/`, where the user may write. */
export async function installIn(folder: string) {
  const [project, home] = ['project', 'home'].map((name) => join(folder, name))
  await pack(join(folder, 'source'))
  for (const path of [project, home]) mkdirSync(path)
  chmodSync(folder, 0o755)
  chmodSync(home, 0o777)
  writeFileSync(join(project, 'package.json'), '{ "private": true, "type": "module" }')
  await npm(['install', '--prefer-offline', `../source/tapescope-${MANIFEST.version}.tgz`], project)
}
