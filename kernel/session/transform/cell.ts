// Turns a cell into an async function whose top-level declarations are assignments to the scope that all cells share
// (../cell-scope.ts). So a cell can run again, and closures from earlier runs see the new values.
import { join } from 'node:path'
import type * as ast from 'acorn'
import { ancestor, simple } from 'acorn-walk'
import MagicString from 'magic-string'
import { namesIn } from './bindings.ts'
import { instrument, isFunction, PROBES, wrap } from './instrument.ts'
import type { CompiledSource } from './module.ts'
import { type ParsedSource, parseTypeScript, stripTypes } from './parse.ts'
import { originalPosition } from './positions.ts'

const CELL = '__tapescopeCell'
const MODULE = '__tapescopeModule'

/** What a compiled cell calls besides its probes. */
export interface CellContext {
  /** Makes these names assignable, because their declaration is about to run. */
  declare(names: readonly string[]): void
  /** Their declaration ran, and was a `const`. */
  seal(names: readonly string[]): void
  /** Gives a hoisted function its name back. */
  named(fn: object, name: string): object
  import(specifier: string, options?: ImportCallOptions): Promise<Record<string, unknown>>
  /** The values of a module's exports. Those not in `required` may be types, which have no value. */
  pick(module: Record<string, unknown>, specifier: string, names: string[], required: string[]): unknown[]
  /** Makes imported names show what their module assigns to them later. */
  follow(module: Record<string, unknown>, names: string[], locals: string[]): void
  readonly meta: { url: string; dirname: string }
}

/** `code` is an expression: `async (probes, context) => [the value of the last expression] | undefined`. */
export interface CompiledCell extends CompiledSource {
  /** The names that the cell adds to the shared scope. */
  readonly declared: readonly string[]
}

const quote = JSON.stringify

/** How a declaration starts. The compiler turns some into expressions, whose values are not the cell's result. */
const DECLARATION = /^(@|(export|const|let|var|(await\s+)?using|abstract|class|enum|import)\s)/

/** `var N` and then `(function (N) { … })(N || (N = {}))` is what an enum or a namespace becomes. */
function startsNamespace(next: ast.AnyNode | undefined, name: string): boolean {
  const call = next?.type === 'ExpressionStatement' && next.expression.type === 'CallExpression' && next.expression
  const argument = call && call.callee.type === 'FunctionExpression' ? call.arguments[0] : undefined
  return argument?.type === 'LogicalExpression' && argument.left.type === 'Identifier' && argument.left.name === name
}

/** Rewrites the statements that mean something else in a cell than in a module. */
class TopLevelRewrite {
  readonly declared = new Set<string>()
  readonly hoisted: string[] = []
  private readonly text: MagicString
  private readonly program: ast.Program
  private readonly parsed: ParsedSource
  private readonly mentioned = new Set<string>()

  constructor(text: MagicString, parsed: ParsedSource) {
    const { program } = parsed
    this.text = text
    this.parsed = parsed
    this.program = program
    ancestor(program, {
      VariableDeclaration: (node, _, ancestors) => {
        const isNested = ancestors.some((outer) => isFunction(outer) || outer.type === 'StaticBlock')
        const parent = ancestors.at(-2) as ast.AnyNode
        const isTopLevel = parent.type === 'Program' || parent.type === 'ExportNamedDeclaration'
        if (isTopLevel || (node.kind === 'var' && !isNested)) this.variables(node, parent)
      },
      ImportExpression: (node) => text.update(node.start, node.start + 'import'.length, `${CELL}.import`),
      MetaProperty: (node) => node.meta.name === 'import' && this.replace(node.start, node.end, `${CELL}.meta`),
    })
    simple(program, { Identifier: (node) => this.mentioned.add(node.name) })
    for (const statement of program.body) this.statement(statement)
  }

  /** Keeps the line breaks of what it replaces. */
  private replace(start: number, end: number, content: string): void {
    this.text.update(start, end, content + this.text.original.slice(start, end).replace(/[^\n]/g, ''))
  }

  private declare(names: string[]): string {
    for (const name of names) this.declared.add(name)
    return `${CELL}.declare(${quote(names)})`
  }

  private statement(node: ast.AnyNode): void {
    switch (node.type) {
      case 'ImportDeclaration':
        return this.import(node)
      case 'ExportAllDeclaration':
        return this.replace(node.start, node.end, ';')
      case 'ExportNamedDeclaration':
      case 'ExportDefaultDeclaration':
        return this.export(node)
      case 'FunctionDeclaration': {
        // Under another name it is still hoisted, but does not hide the shared variable from this cell.
        const { name, start, end } = node.id!
        const alias = `${PROBES}_${name}`
        this.text.update(start, end, alias)
        this.hoisted.push(`${this.declare([name])}; ${name} = ${CELL}.named(${alias}, ${quote(name)});`)
        return
      }
      case 'ClassDeclaration':
        return wrap(this.text, node, `${this.declare([node.id!.name])}; ${node.id!.name} = `, ';')
      default:
    }
  }

  /** Nothing can import a cell, so `export` is dropped: pasted code runs as it is. */
  private export(node: ast.ExportNamedDeclaration | ast.ExportDefaultDeclaration): void {
    const { declaration } = node
    if (!declaration) return this.replace(node.start, node.end, ';')
    const isNamed = declaration.type.endsWith('Declaration') && !('id' in declaration && declaration.id === null)
    const keywords = /^export(\s+default\b)?/.exec(this.text.original.slice(node.start, declaration.start))![0]
    this.replace(node.start, node.start + keywords.length, isNamed ? ';' : ';void ')
    if (isNamed) this.statement(declaration)
    else this.text.appendLeft(node.end, ';')
  }

  private variables(node: ast.VariableDeclaration, parent: ast.AnyNode): void {
    const { text } = this
    const names = node.declarations.flatMap(({ id }) => namesIn(id))
    // The compiler's temporaries belong to this run alone.
    if (names.length > 0 && names.every(this.parsed.isGenerated)) return
    if (node.kind === 'var' && !node.declarations[0].init && !this.declared.has(names[0])) {
      // Running an enum again must not keep the members that it had before.
      const next = this.program.body.find(({ start, type }) => start >= node.end && type !== 'EmptyStatement')
      if (startsNamespace(next, names[0])) text.appendLeft(node.declarations[0].end, ' = void 0')
    }
    const keywordEnd = node.start + node.kind.length
    if (node.kind === 'var') this.hoisted.push(`${this.declare(names)};`)
    if ((parent.type === 'ForInStatement' || parent.type === 'ForOfStatement') && parent.left === node) {
      return void text.update(node.start, keywordEnd, ' ')
    }
    for (const { init, end } of node.declarations) if (!init && node.kind === 'let') text.appendLeft(end, ' = void 0')
    const isInForHead = parent.type === 'ForStatement' && parent.init === node
    const seal = node.kind === 'const' ? `, ${CELL}.seal(${quote(names)})` : ''
    text.update(node.start, keywordEnd, node.kind === 'var' ? 'void (' : `void (${this.declare(names)},`)
    const { end } = node.declarations.at(-1)!
    text.appendLeft(end, `${seal})${isInForHead || end < node.end ? '' : ';'}`)
  }

  private import(node: ast.ImportDeclaration): void {
    const specifier = quote(node.source.value)
    const nameOf = (key: ast.Identifier | ast.Literal): unknown => (key.type === 'Identifier' ? key.name : key.value)
    const attributes = Object.fromEntries(node.attributes.map(({ key, value }) => [nameOf(key), value.value]))
    const options = node.attributes.length > 0 ? `, ${quote({ with: attributes })}` : ''
    const imports = node.specifiers.map((item) => {
      const whole = item.type === 'ImportDefaultSpecifier' ? 'default' : '*'
      return { local: item.local.name, name: item.type === 'ImportSpecifier' ? nameOf(item.imported) : whole }
    })
    const locals = imports.map(({ local }) => local)
    const names = imports.map(({ name }) => name)
    const required = imports.filter(({ local }) => this.mentioned.has(local)).map(({ name }) => name)
    const module = `await ${CELL}.import(${specifier}${options})`
    const values = `${CELL}.pick(${MODULE} = ${module}, ${specifier}, ${quote(names)}, ${quote(required)})`
    const follow = `${CELL}.follow(${MODULE}, ${quote(names)}, ${quote(locals)})`
    const code = `${this.declare(locals)}; var ${MODULE}; [${locals.join(', ')}] = ${values}; ${follow};`
    const first = this.program.body.find(({ type }) => type !== 'ImportDeclaration')
    if (first === undefined || first.start > node.start) return this.replace(node.start, node.end, code)
    // Imports run first, wherever they stand. The source map still leads to their lines.
    this.text.update(node.start, node.end, code).move(node.start, node.end, first.start)
    this.text.appendLeft(node.start, `;${this.text.original.slice(node.start, node.end).replace(/[^\n]/g, '')}`)
  }

  /** The statements after a top-level `using` are in a `try` of the compiler's. */
  private lastStatement(body: readonly ast.AnyNode[]): ast.AnyNode | undefined {
    const isInert = (node: ast.AnyNode): boolean =>
      /^(Empty|Import)/.test(node.type) || (node.type === 'ExportNamedDeclaration' && !node.declaration)
    const last = body.findLast((node) => !isInert(node))
    const caught = last?.type === 'TryStatement' ? last.handler?.param : undefined
    const isDisposal = caught?.type === 'Identifier' && this.parsed.isGenerated(caught.name)
    return isDisposal ? this.lastStatement((last as ast.TryStatement).block.body) : last
  }

  private wasDeclaration({ loc, start, end }: ast.ExpressionStatement, source: string): boolean {
    if (!this.parsed.isCompiled) return false
    if (this.text.original.slice(start, end).includes('__decorate(')) return true
    const { line, column } = originalPosition([this.parsed.mappings], { ...loc!.start, column: loc!.start.column + 1 })
    const text = source.split(/\r\n?|\n/)[line - 1] ?? ''
    return (
      DECLARATION.test(text.slice(column - 1)) || /\b(const|let|var|using|class)\s+$/.test(text.slice(0, column - 1))
    )
  }

  /** The value goes in an array, or the async function would wait for a promise that the user did not await. */
  returnLastExpression(source: string): void {
    const last = this.lastStatement(this.program.body)
    if (last?.type !== 'ExpressionStatement' || this.wasDeclaration(last, source)) return
    const hasSemicolon = this.text.original[last.end - 1] === ';'
    this.text.prependRight(last.start, ';return [(')
    this.text.appendLeft(hasSemicolon ? last.end - 1 : last.end, ')]')
  }
}

/** As in a browser's console, `{ a, b }` alone is an object and not a block. */
function parseCell(source: string): { parsed: ParsedSource; unwrapping: string[] } {
  const file = { path: join(process.cwd(), 'cell.ts'), isCell: true }
  if (/^\s*\{[^]*\}\s*$/.test(source)) {
    const wrapped = new MagicString(source).prepend('(').append(')')
    try {
      return {
        parsed: stripTypes(wrapped.toString(), file),
        unwrapping: [wrapped.generateMap({ hires: 'boundary' }).mappings],
      }
    } catch {
      // It is a block after all.
    }
  }
  return { parsed: parseTypeScript(source, file), unwrapping: [] }
}

function awaitsAtTopLevel(program: ast.Program): boolean {
  let awaits = false
  const note = (ancestors: readonly ast.Node[]): boolean => (awaits ||= !ancestors.some(isFunction))
  ancestor(program, {
    AwaitExpression: (_, __, ancestors) => note(ancestors),
    ImportDeclaration: (_, __, ancestors) => note(ancestors),
    ForOfStatement: (loop, _, ancestors) => loop.await && note(ancestors),
  })
  return awaits
}

/** Code that runs beside a paused cell must be `'synchronous'`, and then its function returns no promise. */
export function compileCell(source: string, mode: 'async' | 'synchronous' = 'async'): CompiledCell {
  const { parsed, unwrapping } = parseCell(source.replace(/^#!/, '//'))
  if (mode === 'synchronous' && awaitsAtTopLevel(parsed.program)) {
    throw new Error('While code is paused, the console cannot await or import. Use dataSync() or require, or continue.')
  }
  const text = new MagicString(parsed.javascript)
  const sites = instrument(text, parsed).map((site) =>
    unwrapping.length > 0 && site.line === 1 ? { line: 1, column: site.column - 1 } : site,
  )
  const rewrite = new TopLevelRewrite(text, parsed)
  rewrite.returnLastExpression(source)
  const keyword = mode === 'async' ? 'async ' : ''
  text.prepend(`(${keyword}(${PROBES}, ${CELL}) => {'use strict';${rewrite.hoisted.join('')}`).append('\n})')
  const rewrites = [text.generateMap({ hires: 'boundary' }).mappings, parsed.mappings, ...unwrapping]
  return { code: text.toString(), sites, rewrites, declared: [...rewrite.declared] }
}
