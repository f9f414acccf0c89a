import { createRequire } from 'node:module'
import { join } from 'node:path'
import { runInThisContext } from 'node:vm'

/** Names that packages look for to learn where they run. */
const SNIFFED_NAMES = new Set(['window', 'document', 'self', 'navigator', 'location', 'define', 'module', 'exports'])

type Evaluate = (code: string) => unknown

const EVALUATOR = "function () { 'use strict'; return eval(arguments[0]) }"

/**
 * The variables that cells share. They are properties of the global object, so that a function can use one that a later
 * cell declares, at full speed. A name that Node or a package relies on, as in `const process = …`, must not be replaced
 * there. It becomes a variable of a scope around the cells that follow.
 */
export class CellScope {
  private readonly globals: Set<string> = new Set()
  private readonly shadows: Set<string> = new Set()
  /** How to read each imported name that follows its module. */
  private readonly followed: Map<string, () => unknown> = new Map()
  private evaluateInScope: Evaluate = runInThisContext(`(${EVALUATOR})`, { filename: import.meta.url }) as Evaluate

  constructor(folder: string) {
    this.shadow('require', createRequire(join(folder, 'cell.js')))
  }

  /** Evaluates a compiled cell. `url` is what stack traces call it. */
  evaluate(code: string, declared: readonly string[], url: string): unknown {
    for (const name of declared) {
      if (this.globals.has(name) || this.shadows.has(name)) continue
      // The debugger's `$node` throws when it has no value.
      if (name === '$node') this.shadow(name, undefined)
      else if (name in globalThis || SNIFFED_NAMES.has(name)) this.shadow(name, Reflect.get(globalThis, name))
      else this.globals.add(name)
    }
    return this.evaluateInScope.call(undefined, `${code}\n//# sourceURL=${url}`)
  }

  /** A name keeps its old value until the new one is ready, so a declaration that fails loses nothing. */
  declare(names: readonly string[]): void {
    this.setWritable(names, true)
  }

  seal(names: readonly string[]): void {
    this.setWritable(names, false)
  }

  /** An import is a view of its module's variable. Functions are left as plain values, which are quicker to call. */
  follow(module: Record<string, unknown>, names: readonly string[], locals: readonly string[]): void {
    locals.forEach((local, index) => {
      const get = (): unknown => module[names[index]]
      if (!this.globals.has(local) || !(names[index] in module) || typeof get() === 'function') return
      this.followed.set(local, get)
      Object.defineProperty(globalThis, local, {
        get,
        set: () => {
          throw new TypeError(`Assignment to the import "${local}".`)
        },
      })
    })
  }

  /** The names that cells have declared, with their values. A getter put in a name's place is not run. */
  entries(): [name: string, value: unknown][] {
    const entries: [string, unknown][] = []
    for (const name of this.globals) {
      entries.push([name, this.followed.get(name)?.() ?? Object.getOwnPropertyDescriptor(globalThis, name)?.value])
    }
    for (const name of this.shadows) entries.push([name, this.evaluateInScope.call(undefined, name)])
    return entries
  }

  private setWritable(names: readonly string[], writable: boolean): void {
    for (const name of names) {
      const imported = this.followed.has(name) && { value: this.followed.get(name)!() }
      this.followed.delete(name)
      if (this.globals.has(name)) Object.defineProperty(globalThis, name, { ...imported, writable, configurable: true })
    }
  }

  private shadow(name: string, initial: unknown): void {
    const enclose = this.evaluateInScope.call(undefined, `(${name}) => ${EVALUATOR}`) as (value: unknown) => Evaluate
    this.evaluateInScope = enclose(initial)
    this.shadows.add(name)
  }
}
