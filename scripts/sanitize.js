// Builds the engine with AddressSanitizer and UBSan, and runs the tests that try it hardest against that build.
// Arguments replace the list of tests.
import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

const ROOT = join(import.meta.dirname, '..')
const TESTS = ['test/native/safety', 'test/native/accuracy', 'test/native/edges', 'test/conformance']

/**
 * The path of one of the compiler's libraries.
 * @param {string[]} names Its name under each compiler.
 */
function findLibrary(...names) {
  const [compiler, ...rest] = (process.env.CXX || 'g++').trim().split(/\s+/)
  const path = names
    .map((name) => execFileSync(compiler, [...rest, `-print-file-name=${name}`], { encoding: 'utf8' }).trim())
    .find((candidate) => existsSync(candidate))
  if (path === undefined) throw new Error(`${compiler} has no ${names[0]}. Install its sanitizer libraries.`)
  return path
}

/**
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} env
 */
function succeeds(args, env = process.env) {
  return spawnSync(process.execPath, args, { cwd: ROOT, stdio: 'inherit', env }).status === 0
}

if (process.platform !== 'linux') {
  console.error('The sanitizer tests run on Linux only, where the runtime can be preloaded into Node.')
  process.exit(1)
}

const folder = mkdtempSync(join(tmpdir(), 'tapescope-sanitize-'))
process.on('exit', () => rmSync(folder, { recursive: true, force: true }))

const addon = join(folder, 'tapescope.node')
const clangRuntime = `libclang_rt.asan-${process.arch === 'x64' ? 'x86_64' : 'aarch64'}.so`
const env = {
  ...process.env,
  TAPESCOPE_ADDON: addon,
  // Node is not instrumented, so the runtime must load before it. The runtime needs the C++ library at once to
  // intercept exceptions.
  LD_PRELOAD: `${findLibrary(clangRuntime, 'libasan.so')} ${findLibrary('libstdc++.so.6')}`,
  // Node does not free everything at exit, and tests ask for impossible allocations on purpose.
  ASAN_OPTIONS: 'detect_leaks=0:allocator_may_return_null=1:malloc_context_size=0',
  UBSAN_OPTIONS: 'print_stacktrace=1',
}
const tests = process.argv.length > 2 ? process.argv.slice(2) : TESTS
const passed =
  succeeds([join('native', 'compile.js'), addon, '--sanitize']) &&
  succeeds([join('node_modules', 'vitest', 'vitest.mjs'), 'run', ...tests], env)
process.exitCode = passed ? 0 : 1
