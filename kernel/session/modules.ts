import { register } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { RequiredFiles } from './module-versions.ts'
import type { Probes } from './probes.ts'
import type { CompiledSource } from './transform/module.ts'

/** One of the user's files, as ./module-hooks.ts compiled it. */
export interface ModuleDescription extends Omit<CompiledSource, 'code'> {
  readonly url: string
  readonly path: string
  readonly text: string
}

export interface ModuleHookSettings {
  /** A module that exists only in memory, in the notebook's folder. Cells import through it. */
  readonly importerUrl: string
  /** The `Symbol.for` key of the global function that makes a module's probes. */
  readonly probesKey: string
  /** A file that is an ES module whatever its package.json says. */
  readonly entryUrl: string | undefined
  readonly reloadsEdits: boolean
  /** Shared. It counts the imports that have failed. */
  readonly failures: Int32Array
}

type Module = Record<string, unknown>
type Importer = (specifier: string, options?: ImportCallOptions) => Promise<Module>

const PROBES_KEY = 'tapescope.probes'

/** Imports on behalf of user code. The hooks start a thread, so they are registered only once they are needed. */
export class ModuleLoader {
  readonly importerUrl: string
  private readonly failures: Int32Array = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT))
  private readonly required: RequiredFiles = new RequiredFiles()
  private importer: Promise<Importer> | undefined

  constructor(folder: string, probesFor: (module: ModuleDescription) => Probes) {
    this.importerUrl = pathToFileURL(join(folder, '[cell].js')).href
    Object.defineProperty(globalThis, Symbol.for(PROBES_KEY), { value: probesFor })
  }

  async import(specifier: string, options?: ImportCallOptions): Promise<Module> {
    // Resolution fails on another thread, whose stack does not lead to the line that asked.
    const callers = new Error().stack!.replace(/^.*/, '')
    try {
      return await (
        await this.start(undefined)
      )(specifier, options)
    } catch (error) {
      Atomics.add(this.failures, 0, 1)
      // In newer Nodes, an error from the hooks' thread comes with a stack that cannot be assigned.
      if (error instanceof Error) Reflect.defineProperty(error, 'stack', { value: `${error.stack}${callers}` })
      throw error
    }
  }

  /** Call it before each cell. */
  forgetEditedFiles(): void {
    this.required.forgetEdited()
  }

  /** Runs a file as the program's main module. `path` must have no symbolic links. */
  async runEntry(path: string): Promise<void> {
    const url = pathToFileURL(path).href
    await (
      await this.start(url)
    )(url)
  }

  private start(entryUrl: string | undefined): Promise<Importer> {
    if (this.importer === undefined) {
      const { importerUrl, failures } = this
      const data: ModuleHookSettings = {
        importerUrl,
        probesKey: PROBES_KEY,
        entryUrl,
        reloadsEdits: !entryUrl,
        failures,
      }
      // Node 26 warns of `register`, which the user can do nothing about. Node 20 lacks its successor.
      const { noDeprecation } = process
      Reflect.set(process, 'noDeprecation', true)
      register('./module-hooks.js', { parentURL: import.meta.url, data })
      Reflect.set(process, 'noDeprecation', noDeprecation)
      this.importer = import(importerUrl).then((module: { default: Importer }) => module.default)
    }
    return this.importer
  }
}

/** The exports that an import declaration names. Node finds only some of a CommonJS module's, so its value is tried too. */
export function pickExports(module: Module, specifier: string, names: string[], required: string[]): unknown[] {
  const commonJs = Object(module.default) as Module
  return names.map((name) => {
    if (name === '*') return module
    if (name in module) return module[name]
    if (name in commonJs || !required.includes(name)) return commonJs[name]
    throw new SyntaxError(`"${specifier}" has no ${name === 'default' ? 'default export' : `export named "${name}"`}.`)
  })
}
