// Fills prebuilds/ with the engine for each platform that this machine can compile for. `npm pack` runs it.
// Prebuilds of the same sources from other machines are kept, and those of other sources are removed.
import { spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import { exitOnFailure, ROOT, runStep, setUp } from './setup.js'

const PREBUILDS = join(ROOT, 'prebuilds')
/** Debian's and Ubuntu's names. */
const CROSS_COMPILERS = { x64: 'x86_64-linux-gnu-g++', arm64: 'aarch64-linux-gnu-g++' }

/**
 * What a compiler answers, or nothing if there is no such program.
 * @param {string} compiler
 * @param {string} question
 */
function ask(compiler, question) {
  const [program, ...rest] = existsSync(compiler) ? [compiler] : compiler.trim().split(/\s+/)
  return spawnSync(program, [...rest, question], { encoding: 'utf8' }).stdout?.trim()
}

/**
 * With its own hidden copy of the C++ library, the addon needs only a C library that is new enough.
 * @param {string} compiler
 */
function linuxSettings(compiler) {
  const isStatic = isAbsolute(ask(compiler, '-print-file-name=libstdc++.a') ?? '')
  const flags = `-s -Wl,--gc-sections${isStatic ? ' -static-libstdc++ -Wl,--exclude-libs,ALL' : ''}`
  return { CXX: compiler, LDFLAGS: flags }
}

/** @returns {{ arch: string, settings?: Record<string, string> }[]} */
function targets() {
  // Apple's compiler builds for both.
  if (process.platform === 'darwin') return [{ arch: 'arm64' }, { arch: 'x64' }]
  if (process.platform !== 'linux') return [{ arch: process.arch }]
  const found = [{ arch: String(process.arch), settings: linuxSettings(process.env.CXX || 'g++') }]
  for (const [arch, compiler] of Object.entries(CROSS_COMPILERS)) {
    if (arch === process.arch) continue
    if (ask(compiler, '--version')) found.push({ arch, settings: linuxSettings(compiler) })
    else console.error(`There is no ${compiler}, so this machine makes no prebuild for Linux on ${arch}.`)
  }
  return found
}

setUp({ withAddon: false })
/** @type {{ addonFileName: (part: 'engine', arch?: string) => string }} */
const { addonFileName } = await import(new URL('../dist/kernel/runtime/native/build.js', import.meta.url).href)

mkdirSync(PREBUILDS, { recursive: true })
const hashAndEnding = addonFileName('engine').replace(/.*-/, '-')
for (const name of readdirSync(PREBUILDS)) if (!name.endsWith(hashAndEnding)) rmSync(join(PREBUILDS, name))

exitOnFailure(() => {
  for (const { arch, settings } of targets()) {
    const target = join(PREBUILDS, addonFileName('engine', arch))
    if (existsSync(target)) continue
    Object.assign(process.env, settings)
    const compile = [join(ROOT, 'native', 'compile.js'), target, '--arch', arch]
    runStep(`Prebuilding for ${process.platform} on ${arch}`, process.execPath, compile, 'The errors are above.')
  }
})
console.error(`The package's prebuilds: ${readdirSync(PREBUILDS).join(', ')}`)
