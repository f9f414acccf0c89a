// TypeScript sees each cell as a module, under one added line that imports other cells' names and exports its own. So a
// name can be declared again, `import` and `await` are at a top level, and a syntax error stays in its cell.
import { join } from 'node:path'
import type { Cell } from '../../../shared/notebook/document.ts'
import { type Names, namesOf } from '../../../shared/notebook/names.ts'
import { INDEX_NAME, VIRTUAL_PREFIX } from './project.ts'

export const HEADER_LINES = 1

const WORDS = /[\p{ID_Start}$_][\p{ID_Continue}$]*/gu

interface CellModule {
  /** The file's name, which the cell keeps while it is edited and moved. */
  readonly name: string
  readonly source: string
  readonly names: Names
  /** Every name that it may mean. */
  readonly words: ReadonlySet<string>
}

function fileName(serial: number): string {
  return `${VIRTUAL_PREFIX}cell-${serial}.ts`
}

function importOf(name: string, from: CellModule): string {
  // An import could not be assigned to.
  return from.names.declared.get(name) === 'mutable'
    ? `declare let ${name}: typeof import('./${from.name}').$${name};`
    : `import { $${name} as ${name} } from './${from.name}';`
}

export class CellModules {
  private readonly folder: string
  private modules: Map<string, CellModule> = new Map()
  /** The files of cells that are gone, which new cells take over. */
  private readonly spare: string[] = []
  private made: number = 0

  constructor(folder: string) {
    this.folder = folder
  }

  /**
   * The files for these cells, by path. A name means its nearest declaration above, or else its first below. Only the
   * cell `completing` imports names that it does not mention, so that a new declaration changes few files.
   */
  update(cells: readonly Cell[], completing: string | undefined): Map<string, string> {
    const code = cells.filter((cell) => cell.type === 'code')
    const ids = new Set(code.map(({ id }) => id))
    for (const [id, { name }] of this.modules) if (!ids.has(id)) this.spare.push(name)
    this.modules = new Map(code.map(({ id, source }) => [id, this.moduleOf(id, source)]))
    const visible = new Map<string, CellModule>()
    const declare = (module: CellModule): void => module.names.declared.forEach((_, name) => visible.set(name, module))
    for (const module of [...this.modules.values()].reverse()) declare(module)

    // A file that the index does not list, even for a moment, is put in another project, which has no `tf`.
    const index = Array.from({ length: this.made }, (_, at) => `import './${fileName(at)}'\n`).join('')
    const files = new Map([[join(this.folder, INDEX_NAME), index]])
    for (const name of this.spare) files.set(join(this.folder, name), '')
    for (const [id, module] of this.modules) {
      const { declared, isObject } = module.names
      const wanted = [...(id === completing ? visible.keys() : module.words)].sort()
      const imports = wanted.filter((name) => visible.has(name) && !declared.has(name))
      // The `$` keeps these apart from what the cell itself exports.
      const exports = [...declared.keys()].map((name) => `${name} as $${name}`)
      const header = `${imports.map((name) => importOf(name, visible.get(name)!)).join('')}export { ${exports.join()} };`
      const text = isObject ? `${header}(\n${module.source})` : `${header}\n${module.source.replace(/^#!/, '//')}`
      files.set(join(this.folder, module.name), text)
      declare(module)
    }
    return files
  }

  /** Absent for a cell that is gone, or is not code. */
  pathOf(cell: string): string | undefined {
    const module = this.modules.get(cell)
    return module && join(this.folder, module.name)
  }

  isDeclaredElsewhere(name: string, cell: string): boolean {
    return [...this.modules].some(([id, { names }]) => id !== cell && names.declared.has(name))
  }

  private moduleOf(id: string, source: string): CellModule {
    const known = this.modules.get(id)
    if (known?.source === source) return known
    const name = known?.name ?? this.spare.pop() ?? fileName(this.made++)
    return { name, source, names: namesOf(source), words: new Set(source.match(WORDS)) }
  }
}
