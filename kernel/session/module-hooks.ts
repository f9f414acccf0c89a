// Node's module customization hooks, which run on a thread of their own. They compile the user's files and widen
// resolution: `tapescope` is this very instance, and a package that the user lacks may be one of ours.
import { readFileSync } from 'node:fs'
import type { InitializeHook, LoadHook, ResolveFnOutput, ResolveHook } from 'node:module'
import { fileURLToPath } from 'node:url'
import { ModuleVersions } from './module-versions.ts'
import type { ModuleDescription, ModuleHookSettings } from './modules.ts'
import { compileModule } from './transform/module.ts'
import { SourceSyntaxError } from './transform/parse.ts'

const OWN_FILES = new URL('../..', import.meta.url).href
const API_URL = new URL('../api/index.js', import.meta.url).href
const PROBES_SCHEME = 'tapescope-probes:'
const NOT_FOUND = new Set(['ERR_MODULE_NOT_FOUND', 'ERR_UNSUPPORTED_DIR_IMPORT'])

let settings: ModuleHookSettings
const descriptions: ModuleDescription[] = []
const versions = new ModuleVersions()
let failuresSeen = 0

export const initialize: InitializeHook<ModuleHookSettings> = (given) => {
  settings = given
}

function isUsersFile(url: string): boolean {
  return url.startsWith('file:') && !url.includes('/node_modules/') && !url.startsWith(OWN_FILES)
}

function isPath(specifier: string): boolean {
  return /^(\.\.?(\/|$)|\/|file:)/.test(specifier)
}

/** TypeScript lets an import of `model.ts` be spelled `./model.js` or `./model`. */
function spellingsOf(specifier: string): string[] {
  if (/\.[cm]?jsx?$/.test(specifier)) return ['ts', 'tsx'].map((ending) => specifier.replace(/jsx?$/, ending))
  return ['.ts', '.tsx', '.js', '/index.ts', '/index.js'].map((ending) => specifier + ending)
}

/** Node caches a module by its URL, so a new version in it makes an import see the new text. */
function withVersion(resolved: ResolveFnOutput, parentURL: string): ResolveFnOutput {
  if (!isUsersFile(resolved.url) || !settings.reloadsEdits) return resolved
  const url = new URL(resolved.url)
  const isFromFile = isUsersFile(parentURL) && parentURL !== settings.importerUrl
  url.searchParams.set('version', String(versions.use(fileURLToPath(url), isFromFile ? fileURLToPath(parentURL) : '')))
  return { ...resolved, url: url.href }
}

export const resolve: ResolveHook = async (specifier, context, next) => {
  if (specifier === 'tapescope') return { url: API_URL, shortCircuit: true }
  if (specifier === settings.importerUrl || specifier.startsWith(PROBES_SCHEME)) {
    return { url: specifier, shortCircuit: true }
  }
  const parentURL = context.parentURL ?? ''
  if (parentURL === settings.importerUrl) {
    const failures = Atomics.load(settings.failures, 0)
    versions.refresh(failures !== failuresSeen)
    failuresSeen = failures
  }
  try {
    return withVersion(await next(specifier, context), parentURL)
  } catch (error) {
    if (!NOT_FOUND.has((error as { code: string }).code) || !isUsersFile(parentURL)) throw error
    const attempts = isPath(specifier)
      ? spellingsOf(specifier).map((spelling) => [spelling, parentURL])
      : [[specifier, import.meta.url]]
    for (const [spelling, from] of attempts) {
      try {
        return withVersion(await next(spelling, { ...context, parentURL: from }), parentURL)
      } catch {
        // The first error is the one that names what the user wrote.
      }
    }
    const folder = fileURLToPath(new URL('.', parentURL))
    const advice = isPath(specifier) ? '' : ' Install it there with npm.'
    throw Object.assign(new Error(`Cannot find "${specifier}" from ${folder}.${advice}`), {
      code: 'ERR_MODULE_NOT_FOUND',
    })
  }
}

function compile(url: string): string {
  const path = fileURLToPath(url)
  const text = readFileSync(path, 'utf8').replace(/^\uFEFF/, '')
  try {
    const { code, sites, rewrites } = compileModule(text, `${PROBES_SCHEME}${descriptions.length}`, path)
    descriptions.push({ url, path, text, sites, rewrites })
    return code
  } catch (error) {
    // An error's own fields are all that reaches the main thread.
    throw error instanceof SourceSyntaxError ? Object.assign(error, { file: { path, text } }) : error
  }
}

export const load: LoadHook = async (url, context, next) => {
  const asModule = (source: string): ReturnType<LoadHook> => ({ format: 'module', source, shortCircuit: true })
  if (url === settings.importerUrl) return asModule('export default (name, options) => import(name, options)')
  if (url.startsWith(PROBES_SCHEME)) {
    const description = JSON.stringify(descriptions[Number(url.slice(PROBES_SCHEME.length))])
    return asModule(`export default globalThis[Symbol.for(${JSON.stringify(settings.probesKey)})](${description})`)
  }
  if (!isUsersFile(url)) return next(url, context)
  if (/\.([cm]?ts|tsx)$/.test(new URL(url).pathname) || url === settings.entryUrl) return asModule(compile(url))
  const loaded = await next(url, context)
  return loaded.format === 'module' ? asModule(compile(url)) : loaded
}
