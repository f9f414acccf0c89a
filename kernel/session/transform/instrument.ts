// Adds calls to a source's `Probes` (../probes.ts), which tag call sites, name values and let loops be interrupted.
// Text is only ever inserted, and never a line break, so lines keep their numbers.
import type * as ast from 'acorn'
import { ancestor } from 'acorn-walk'
import type MagicString from 'magic-string'
import { namesIn } from './bindings.ts'
import { foldingName } from './function-names.ts'
import type { ParsedSource } from './parse.ts'
import { type Position, positionMapper } from './positions.ts'

/** The variable through which rewritten code reaches its probes. */
export const PROBES = '__tapescope'
const CALLER_SITE = '__tapescopeSite'
const CALLER_DEPTH = '__tapescopeDepth'
const TRY_DEPTH = '__tapescopeTry'

/** Expressions that are never a tensor. Wrapping a function or class would also cost it its inferred name. */
const UNNAMED = new Set([
  'ArrowFunctionExpression',
  'FunctionExpression',
  'ClassExpression',
  'Literal',
  'TemplateLiteral',
  'BinaryExpression',
  'UnaryExpression',
  'UpdateExpression',
])

type Loop = ast.ForStatement | ast.ForInStatement | ast.ForOfStatement | ast.WhileStatement | ast.DoWhileStatement

/** Surrounds a node with text. A later wrap goes outside an earlier one, so children must be wrapped first. */
export function wrap(text: MagicString, node: ast.AnyNode, before: string, after: string): void {
  const isList = node.type === 'SequenceExpression'
  text.prependRight(node.start, isList ? `${before}(` : before)
  text.appendLeft(node.end, isList ? `)${after}` : after)
}

export function isFunction(node: ast.Node): boolean {
  return /^(FunctionDeclaration|FunctionExpression|ArrowFunctionExpression)$/.test(node.type)
}

function nameCalls(pattern: ast.Pattern): string {
  return namesIn(pattern)
    .map((name) => `${PROBES}.name(${name}, ${JSON.stringify(name)})`)
    .join(', ')
}

/** The name that assigning to this target gives a value: `h` for both `h = …` and `this.h = …`. */
function nameOfTarget(target: ast.Pattern): string | undefined {
  if (target.type === 'Identifier') return target.name
  const isField = target.type === 'MemberExpression' && target.object.type === 'ThisExpression' && !target.computed
  return isField ? (target.property as ast.Identifier).name : undefined
}

/** Rewrites `text` in place, and returns the position in the user's source of each call site, by its index. */
export function instrument(text: MagicString, { program, mappings, isGenerated }: ParsedSource): Position[] {
  const toOriginal = positionMapper([mappings])
  const sites: Position[] = []

  // The tag is part of the last argument, so it is set after everything else and skipped with an optional call.
  function tagCall(call: ast.CallExpression | ast.NewExpression): void {
    const { callee } = call
    if (callee.type === 'Identifier' && callee.name.startsWith('__') && isGenerated(callee.name)) {
      return void text.prependRight(callee.start, `${PROBES}.helpers.`)
    }
    const { line, column } = (callee.type === 'MemberExpression' ? callee.property : callee).loc!.start
    const site = sites.push(toOriginal({ line, column: column + 1 })) - 1
    const last = call.arguments.at(-1)
    // V8 compiles a spread of an empty literal away.
    const nothing = `...(${PROBES}.at(${site}), [])`
    if (last) wrap(text, last.type === 'SpreadElement' ? last.argument : last, `${PROBES}.at(${site}, `, ')')
    else if (hasArgumentList(call)) text.appendLeft(call.end - 1, nothing)
    else text.appendLeft(call.end, `(${nothing})`)
  }

  /** False for `new Date` and `new (Date)`. */
  function hasArgumentList(call: ast.CallExpression | ast.NewExpression): boolean {
    return text.original.slice(call.callee.end, call.end).includes('(')
  }

  function nameValue(value: ast.Expression, name: string): void {
    if (!UNNAMED.has(value.type) && !isGenerated(name))
      wrap(text, value, `${PROBES}.name(`, `, ${JSON.stringify(name)})`)
  }

  function guardLoop(loop: Loop): void {
    const isAsync = loop.type === 'ForOfStatement' && loop.await
    wrap(text, loop.body, `{${PROBES}.${isAsync ? 'resume' : 'check'}();`, '}')
  }

  // Library code that called a function goes on at its own site once the function returns.
  function restoreSiteOnReturn({ body }: ast.Function): void {
    if (body.type !== 'BlockStatement') return wrap(text, body, `${PROBES}.leave(${PROBES}.enter(), `, ')')
    const first = body.body.find((statement) => !('directive' in statement))
    if (first === undefined) return
    text.prependRight(first.start, `;const ${CALLER_SITE} = ${PROBES}.enter();`)
    text.appendLeft(body.end - 1, `;${PROBES}.leave(${CALLER_SITE})`)
  }

  function markCall({ body }: ast.Function, name: string): void {
    const call = `${PROBES}.call(${JSON.stringify(name)})`
    if (body.type !== 'BlockStatement') return wrap(text, body, `${PROBES}.unwind(${call}, `, ')')
    const first = body.body.find((statement) => !('directive' in statement))
    if (first === undefined) return
    text.prependRight(first.start, `;const ${CALLER_DEPTH} = ${call};`)
    text.appendLeft(body.end - 1, `;${PROBES}.unwind(${CALLER_DEPTH})`)
  }

  ancestor(program, {
    CallExpression: tagCall,
    NewExpression: tagCall,
    ForStatement: guardLoop,
    ForInStatement: guardLoop,
    ForOfStatement: guardLoop,
    WhileStatement: guardLoop,
    DoWhileStatement: guardLoop,
    Function(node, _, ancestors) {
      const name = foldingName(ancestors)
      if (name !== undefined) markCall(node, name)
      restoreSiteOnReturn(node)
    },
    TryStatement(node) {
      for (const block of [node.handler?.body, node.finalizer]) {
        if (block) text.appendLeft(block.start + 1, `${PROBES}.unwind(${TRY_DEPTH});`)
      }
      wrap(text, node, `{const ${TRY_DEPTH} = ${PROBES}.depth();`, '}')
    },
    ReturnStatement(node, _, ancestors) {
      if (foldingName(ancestors.slice(0, ancestors.findLastIndex(isFunction) + 1)) !== undefined) {
        if (node.argument) wrap(text, node.argument, ` ${PROBES}.unwind(${CALLER_DEPTH}, `, ')')
        else wrap(text, node, `{${PROBES}.unwind(${CALLER_DEPTH});`, '}')
      }
      if (node.argument) wrap(text, node.argument, ` ${PROBES}.leave(${CALLER_SITE}, `, ')')
      else wrap(text, node, `{${PROBES}.leave(${CALLER_SITE});`, '}')
    },
    AwaitExpression(node) {
      wrap(text, node, `${PROBES}.resume(`, ')')
    },
    VariableDeclarator({ id, init, end }) {
      if (!init) return
      if (id.type === 'Identifier') nameValue(init, id.name)
      // An empty pattern is a declarator that declares nothing.
      else text.appendLeft(end, `, {} = [${nameCalls(id)}]`)
    },
    AssignmentExpression(node) {
      if (node.operator !== '=') return
      const name = nameOfTarget(node.left)
      if (name !== undefined) nameValue(node.right, name)
      else if (namesIn(node.left).length > 0) wrap(text, node, ` ${PROBES}.first(`, `, ${nameCalls(node.left)})`)
    },
  })
  return sites
}
