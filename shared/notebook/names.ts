// Which of the names that cells share a cell declares, reads and assigns. The parser recovers from errors, because the
// cell may be half typed.
import type { SyntaxNode } from '@lezer/common'
import { parser as javascript } from '@lezer/javascript'

const parser = javascript.configure({ dialect: 'ts' })

export interface Names {
  /** `mutable` is a `let` or a `var`. A `type` has no value. */
  readonly declared: ReadonlyMap<string, 'mutable' | 'constant' | 'type'>
  /** Variables that it reads and does not declare. */
  readonly read: ReadonlySet<string>
  /** Those that it reads only inside functions, which may be called after a later cell has declared them. */
  readonly deferred: ReadonlySet<string>
  /** Variables that it assigns and does not declare. */
  readonly assigned: ReadonlySet<string>
  /** The whole cell is one object literal, as in `{ a, b }`. */
  readonly isObject: boolean
}

interface Scope {
  readonly outer: Scope | undefined
  readonly isFunction: boolean
  readonly names: Map<string, 'mutable' | 'constant' | 'type'>
}

const BLOCKS = new Set([
  'Block',
  'ForStatement',
  'CatchClause',
  'SwitchBody',
  'ClassExpression',
  'ClassBody',
  'IndexSignature',
  'GlobalDeclaration',
])
const PATTERNS = new Set(['ObjectPattern', 'ArrayPattern', 'PatternProperty'])

function hasErrors(source: string): boolean {
  const cursor = parser.parse(source).cursor()
  while (cursor.next()) if (cursor.type.isError) return true
  return false
}

/** The declaration, parameter list or assignment that a binding is part of. */
function ownerOf(node: SyntaxNode): SyntaxNode {
  let owner = node.parent!
  while (PATTERNS.has(owner.name)) owner = owner.parent!
  return owner
}

/** `a` in `{ a }` and `{ a = 1 }`, but not in `{ a: b }` or `{ a() {} }`. */
function isShorthand({ nextSibling }: SyntaxNode): boolean {
  return nextSibling === null || nextSibling.name === 'Equals'
}

function isAssigned(node: SyntaxNode): boolean {
  const { name, from } = node.parent!
  if (name === 'AssignmentExpression') return from === node.from
  return name === 'PostfixExpression' ? node.nextSibling?.name === 'ArithOp' : false
}

function analyse(source: string, isObject: boolean): Names {
  const top: Scope = { outer: undefined, isFunction: false, names: new Map() }
  const uses: { name: string; scope: Scope; isRead: boolean; isWritten: boolean }[] = []
  const opened: SyntaxNode[] = []
  let scope = top

  const bind = (node: SyntaxNode, name: string): void => {
    const owner = ownerOf(node)
    const keyword = owner.getChild('var') ?? owner.getChild('let') ?? owner.getChild('const') ?? owner.getChild('using')
    if (owner.name === 'AssignmentExpression' || (/^For(In|Of)Spec$/.test(owner.name) && !keyword)) {
      return void uses.push({ name, scope, isRead: false, isWritten: true })
    }
    // A function's own name belongs to the scope around it.
    let home = /Function(Declaration)$/.test(owner.name) ? (scope.outer ?? scope) : scope
    if (keyword?.name === 'var') while (home.outer && !home.isFunction) home = home.outer
    home.names.set(name, keyword?.name === 'var' || keyword?.name === 'let' ? 'mutable' : 'constant')
  }

  parser.parse(source).iterate({
    enter({ node, name: type, from, to }) {
      const isFunction = type === 'ArrowFunction' || node.getChild('ParamList') !== null
      if (isFunction || BLOCKS.has(type)) {
        scope = { outer: scope, isFunction, names: new Map() }
        opened.push(node)
      }
      const [name, parent] = [source.slice(from, to), node.parent?.name ?? '']
      if (name === '') return
      if (type === 'VariableDefinition') bind(node, name)
      else if (type === 'PropertyName' && parent === 'PatternProperty' && isShorthand(node)) bind(node, name)
      else if (type === 'TypeDefinition' && parent === 'EnumDeclaration') scope.names.set(name, 'constant')
      else if (type === 'TypeDefinition' && parent.endsWith('Declaration')) {
        if (!scope.names.has(name)) scope.names.set(name, 'type')
      } else if (type === 'PropertyDefinition' && parent === 'Property' && isShorthand(node)) {
        uses.push({ name, scope, isRead: true, isWritten: false })
      } else if (type === 'VariableName' && parent !== 'ImportGroup') {
        const isStepped = parent === 'UnaryExpression' && /^(\+\+|--)/.test(source.slice(node.parent!.from, from))
        const isReplaced = /^(Equals|of|in)$/.test(node.nextSibling?.name ?? '') && /^(Assignment|For)/.test(parent)
        uses.push({ name, scope, isRead: !isReplaced, isWritten: isReplaced || isStepped || isAssigned(node) })
      }
    },
    leave({ name, from, to }) {
      const last = opened.at(-1)
      if (last?.name !== name || last.from !== from || last.to !== to) return
      opened.pop()
      scope = scope.outer!
    },
  })

  const [read, readAtOnce, assigned] = [new Set<string>(), new Set<string>(), new Set<string>()]
  for (const { name, scope: innermost, isRead, isWritten } of uses) {
    let [holder, isInFunction]: [Scope | undefined, boolean] = [innermost, false]
    for (; holder && !holder.names.has(name); holder = holder.outer) isInFunction ||= holder.isFunction
    if (holder) continue
    if (isRead) read.add(name)
    if (isRead && !isInFunction) readAtOnce.add(name)
    if (isWritten) assigned.add(name)
  }
  const deferred = new Set([...read].filter((name) => !readAtOnce.has(name)))
  return { declared: top.names, read, deferred, assigned, isObject }
}

export function namesOf(source: string): Names {
  const isObject = /^\s*\{[^]*\}\s*$/.test(source) && !hasErrors(`(${source})`)
  return analyse(isObject ? `(${source})` : source, isObject)
}
