// Reads the public API from the declarations in dist/, as a user's compiler sees it.
import { join, relative, sep } from 'node:path'
import { SyntaxKind } from 'typescript/ast'
import { API, ModuleKind, ScriptTarget, SignatureKind, SymbolFlags, TypeFormatFlags } from 'typescript/sync'

/**
 * @typedef {import('typescript/sync').Symbol} TsSymbol
 * @typedef {import('typescript/ast').Node} Node
 *
 * @typedef {object} Entry
 * @property {string} name
 * @property {'namespace' | 'function' | 'value' | 'class' | 'enum' | 'type' | 'member'} kind
 * @property {string} file where it is declared, from the root and with no extension
 * @property {string[]} declarations one line for each overload
 * @property {string} doc
 * @property {Entry[]} members
 * @property {string[]} mentions the project's types that its declarations name
 *
 * @typedef {object} Surface
 * @property {Entry[]} library the `tf` namespace
 * @property {Entry[]} globals what cells have besides it
 * @property {Entry[]} supporting the types that those mention and that are not exported
 */

const DIST = join(import.meta.dirname, '../../dist')
const LIBRARY = join(DIST, 'kernel/api/index.d.ts')
const GLOBALS = join(DIST, 'kernel/session/cell-globals.d.ts')
const FORMAT =
  TypeFormatFlags.NoTruncation |
  TypeFormatFlags.UseSingleQuotesForStringLiteralType |
  TypeFormatFlags.UseAliasDefinedOutsideCurrentScope
const NAMING_PLACES = new Set([
  SyntaxKind.TypeReference,
  SyntaxKind.ExpressionWithTypeArguments,
  SyntaxKind.TypeQuery,
  SyntaxKind.ImportType,
])
const NAMED_TYPE = SymbolFlags.Class | SymbolFlags.Interface | SymbolFlags.TypeAlias | SymbolFlags.Enum

/** @param {Node} node */
const fileOf = (node) =>
  relative(DIST, node.getSourceFile().fileName)
    .replaceAll(sep, '/')
    .replace(/\.d\.ts$/, '')

/** @param {TsSymbol} symbol */
const nodesOf = (symbol) => symbol.declarations.flatMap((handle) => handle.resolve() ?? [])

/**
 * A declaration on one line, with no comments.
 * @param {string} text
 */
function compact(text) {
  return text
    .replace(/\/\*\*[^]*?\*\//g, '')
    .replace(/import\("[^"]+"\)\./g, '')
    .replace(/\s+/g, ' ')
    .replace(/^ ?(export )?(declare )?(function )?|[; ]+$/g, '')
    .replace(/[;,] \}/g, ' }')
}

/** @param {Node} node */
const textOf = (node) => node.getSourceFile().text.slice(node.pos, node.end)

/** @param {Node} node a class or an interface */
const membersOf = (node) => /** @type {Node & { members: import('typescript/ast').NodeArray<Node> }} */ (node).members

/** @param {Node} node */
function childrenOf(node) {
  /** @type {Node[]} */
  const children = []
  node.forEachChild((child) => void children.push(child))
  return children
}

/**
 * The doc comment just above a declaration.
 * @param {Node} node
 */
function docOf(node) {
  const comments = /^(\s*\/\*\*[^]*?\*\/)*/.exec(textOf(node))?.[0] ?? ''
  const last = comments.slice(comments.lastIndexOf('/**') + 3, -2)
  return last
    .replace(/^[ \t]*\* ?/gm, '')
    .replaceAll('\r', '')
    .trim()
}

/**
 * Whether `export type` stands between a class and the user, who then cannot construct or extend it.
 * @param {TsSymbol} alias
 */
function isTypeOnly(alias) {
  const [node] = nodesOf(alias)
  if (node.kind !== SyntaxKind.ExportSpecifier) return false
  return /^\s*type\b/.test(textOf(node)) || /^type\b/.test(compact(textOf(node.parent.parent)))
}

class SurfaceReader {
  /** @type {Set<TsSymbol>} */
  exported = new Set()
  /** @type {Set<TsSymbol>} */
  mentioned = new Set()

  /** @param {import('typescript/sync').Checker} checker */
  constructor(checker) {
    this.checker = checker
  }

  /** @param {TsSymbol} symbol */
  resolve(symbol) {
    const target = symbol.flags & SymbolFlags.Alias ? this.checker.getAliasedSymbol(symbol) : symbol
    return this.checker.getMergedSymbol(target)
  }

  /**
   * @param {TsSymbol} module
   * @returns {Entry[]} in the order of their files, and of their places there
   */
  exportsOf(module) {
    const exports = this.checker.getExportsOfModule(module).map((alias) => {
      const symbol = this.resolve(alias)
      this.exported.add(symbol)
      return { entry: this.describe(symbol, alias), position: nodesOf(symbol)[0].pos }
    })
    return exports
      .sort((a, b) => a.entry.file.localeCompare(b.entry.file, 'en') || a.position - b.position)
      .map(({ entry }) => entry)
  }

  /**
   * The names of the project's types in some nodes. Those that are not exported become supporting types.
   * @param {Node[]} nodes
   */
  mentionsIn(nodes) {
    /** @type {Set<string>} */
    const names = new Set()
    /** @type {(node: Node) => void} */
    const visit = (node) => {
      if (node.kind !== SyntaxKind.Identifier) return node.forEachChild(visit)
      const found = NAMING_PLACES.has(node.parent.kind) && this.checker.getSymbolAtLocation(node)
      const symbol = found && this.resolve(found)
      if (!symbol || !(symbol.flags & (NAMED_TYPE | SymbolFlags.BlockScopedVariable))) return
      if (fileOf(nodesOf(symbol)[0]).startsWith('..')) return
      this.mentioned.add(symbol)
      names.add(symbol.name)
    }
    nodes.forEach(visit)
    return [...names]
  }

  /**
   * @param {TsSymbol} symbol
   * @param {TsSymbol} alias the name under which it is exported
   * @returns {Entry}
   */
  describe(symbol, alias = symbol) {
    const { name } = alias
    const nodes = nodesOf(symbol)
    const doc = docOf(nodes[0].kind === SyntaxKind.VariableDeclaration ? nodes[0].parent.parent : nodes[0])
    const entry = { name, file: fileOf(nodes[0]), doc, declarations: [], members: [], mentions: [] }
    if (nodes[0].kind === SyntaxKind.SourceFile) {
      return { ...entry, kind: 'namespace', doc: docOf(nodesOf(alias)[0].parent), members: this.exportsOf(symbol) }
    }
    if (!(symbol.flags & NAMED_TYPE)) {
      const isRenamed = name !== symbol.name
      return {
        ...entry,
        ...this.describeValue(symbol, name),
        ...(isRenamed && { doc: `Another name for \`${symbol.name}\`.` }),
      }
    }
    if (name !== symbol.name) {
      return {
        ...entry,
        kind: 'type',
        doc: '',
        declarations: [`type ${name} = ${symbol.name}`],
        mentions: [symbol.name],
      }
    }
    if (!(symbol.flags & (SymbolFlags.Class | SymbolFlags.Interface))) {
      const declarations = nodes.map((node) => compact(textOf(node)))
      const kind = symbol.flags & SymbolFlags.Enum ? 'enum' : 'type'
      return { ...entry, kind, declarations, mentions: this.mentionsIn(nodes) }
    }
    // A class that is exported only as a type cannot be constructed or extended.
    const isClass = symbol.flags & SymbolFlags.Class && this.exported.has(symbol) && !isTypeOnly(alias)
    const declarations = nodes.map((node) => {
      const heading = compact(node.getSourceFile().text.slice(node.pos, membersOf(node).pos)).replace(/ ?\{$/, '')
      return isClass ? heading : heading.replace(/^(abstract )?class/, 'interface')
    })
    const heritage = nodes.flatMap((node) => childrenOf(node).filter((child) => !membersOf(node).includes(child)))
    const members = nodes.flatMap((node) => this.describeMembers(node))
    return { ...entry, kind: isClass ? 'class' : 'type', declarations, members, mentions: this.mentionsIn(heritage) }
  }

  /**
   * Many functions are constants, whose declarations have only the name of their type, so this goes by signatures.
   * @param {TsSymbol} symbol
   * @param {string} name
   * @returns {Pick<Entry, 'kind' | 'declarations' | 'mentions'> & { doc?: string }}
   */
  describeValue(symbol, name) {
    const { checker } = this
    const signatures = checker.getSignaturesOfType(checker.getTypeOfSymbol(symbol), SignatureKind.Call)
    if (signatures.length === 0) {
      const nodes = nodesOf(symbol)
      return { kind: 'value', declarations: [`const ${compact(textOf(nodes[0]))}`], mentions: this.mentionsIn(nodes) }
    }
    const nodes = signatures.map(({ declaration }) => /** @type {Node} */ (declaration?.resolve()))
    const declarations = signatures.map((signature, index) => {
      const written = nodes[index]
      // What was written is plainer than what the compiler prints, but a generic type has to be filled in.
      if (signature.target !== undefined) {
        return name + checker.signatureToString(signature, undefined, FORMAT).replaceAll(' | undefined', '')
      }
      const result = /** @type {Node & { type: Node }} */ (written).type
      const head = compact(written.getSourceFile().text.slice(written.pos, result.pos))
      return `${head.replace(/^\w*/, name).replace(/ =>$/, ':')} ${compact(textOf(result))}`
    })
    const docs = new Set(nodes.map(docOf).filter(Boolean))
    return {
      kind: 'function',
      declarations,
      mentions: this.mentionsIn(nodes),
      ...(docs.size > 1 && { doc: [...docs].join('\n\n') }),
    }
  }

  /**
   * @param {Node} owner a class or an interface
   * @returns {Entry[]}
   */
  describeMembers(owner) {
    /** @type {Map<string, Entry>} */
    const members = new Map()
    for (const node of membersOf(owner)) {
      const text = compact(textOf(node))
      if (/^(private |#)/.test(text)) continue
      const name = /^(?:(?:static|protected|abstract|readonly|get|set) )*([^<(:?]*)/.exec(text)?.[1] ?? ''
      const member = members.get(name) ?? {
        name,
        kind: 'member',
        file: fileOf(node),
        doc: docOf(node),
        declarations: [],
        members: [],
        mentions: [],
      }
      member.declarations.push(text)
      member.mentions.push(...this.mentionsIn([node]))
      members.set(name, member)
    }
    return [...members.values()]
  }

  /** @returns {Entry[]} */
  supportingTypes() {
    const entries = []
    // Describing one may add more to the set, and the loop comes to those too.
    for (const symbol of this.mentioned) if (!this.exported.has(symbol)) entries.push(this.describe(symbol))
    // Files may each declare the same small alias.
    const distinct = new Map(entries.map((entry) => [entry.declarations.join(), entry]))
    return [...distinct.values()].sort((a, b) => a.name.localeCompare(b.name, 'en'))
  }
}

/** @returns {Surface} */
export function readSurface() {
  const api = new API({ cwd: DIST })
  try {
    const program = api.createProgram([LIBRARY, GLOBALS], {
      strict: true,
      module: ModuleKind.NodeNext,
      target: ScriptTarget.ES2023,
      types: ['node'],
    })
    const { checker } = program.getProject()
    const reader = new SurfaceReader(checker)
    const [library, globals] = [LIBRARY, GLOBALS].map((file) => {
      const module = checker.getSymbolOfSourceFile(file)
      if (module === undefined) throw new Error(`${file} is missing. Run npm run build.`)
      return reader.exportsOf(module)
    })
    return { library, globals, supporting: reader.supportingTypes() }
  } finally {
    api.close()
  }
}
