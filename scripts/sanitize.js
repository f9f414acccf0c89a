// Builds the engine with AddressSanitizer and UBSan, and runs the tests that try it hardest against that build. Then
// it stresses the engine's threads under ThreadSanitizer. Arguments name tests for the first part, or are --threads.
import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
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

/**
 * Builds the addon with sanitizers, and runs Node against that build.
 * @param {string} sanitizers The value of -fsanitize.
 * @param {string} runtime
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} options
 */
function passesUnder(sanitizers, runtime, args, options) {
  const addon = join(folder, `${runtime}.node`)
  const clangRuntime = `libclang_rt.${runtime}-${process.arch === 'x64' ? 'x86_64' : 'aarch64'}.so`
  // Node is not instrumented, so the runtime must load before it. The runtime needs the C++ library at once to
  // intercept exceptions.
  const preloaded = `${findLibrary(clangRuntime, `lib${runtime}.so`)} ${findLibrary('libstdc++.so.6')}`
  return (
    succeeds([join('native', 'compile.js'), addon, '--sanitize', sanitizers]) &&
    succeeds(args, { ...process.env, ...options, TAPESCOPE_ADDON: addon, LD_PRELOAD: preloaded })
  )
}

/** @param {string[]} tests */
function isMemorySound(tests) {
  const vitest = [join('node_modules', 'vitest', 'vitest.mjs'), 'run', ...tests]
  return passesUnder('address,undefined,float-cast-overflow', 'asan', vitest, {
    // Node does not free everything at exit, and tests ask for impossible allocations on purpose.
    ASAN_OPTIONS: 'detect_leaks=0:allocator_may_return_null=1:malloc_context_size=0',
    UBSAN_OPTIONS: 'print_stacktrace=1',
  })
}

function isFreeOfRaces() {
  // The sanitizer cannot see the atomics with which V8's own threads keep in step, so V8 gets none. It still
  // hands its threads empty jobs.
  const suppressions = join(folder, 'suppressions')
  writeFileSync(
    suppressions,
    ['Worker', 'State'].map((it) => `race:v8::platform::DefaultJob${it}::~DefaultJob${it}\n`).join(''),
  )
  const args = ['--single-threaded', '--expose-gc', join('test', 'devices', 'stress.js'), '12']
  return passesUnder('thread', 'tsan', args, { TSAN_OPTIONS: `halt_on_error=1:suppressions="${suppressions}"` })
}

const asked = process.argv.slice(2)
const passed =
  asked[0] === '--threads'
    ? isFreeOfRaces()
    : asked.length > 0
      ? isMemorySound(asked)
      : isMemorySound(TESTS) && isFreeOfRaces()
process.exitCode = passed ? 0 : 1
