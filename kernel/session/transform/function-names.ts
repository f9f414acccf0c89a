import type * as ast from 'acorn'

/** Every model has one of these, so the class is the better name. */
const GENERIC_METHODS = new Set(['call', 'forward', 'apply', 'constructor'])

function nameIn(node: ast.AnyNode | null | undefined): string | undefined {
  return node?.type === 'Identifier' || node?.type === 'PrivateIdentifier' ? node.name : undefined
}

/**
 * The name under which the ops of a function fold in the graph. `path` leads from the program down to the function.
 * An anonymous callback has none. Nor has an async function or a generator, since other code runs in the middle of it.
 */
export function foldingName(path: readonly ast.Node[]): string | undefined {
  const [parent, node] = [path.at(-2), path.at(-1)] as [ast.AnyNode | undefined, ast.Function | undefined]
  if (node === undefined || parent === undefined || node.async || node.generator) return undefined
  if (node.id) return node.id.name
  switch (parent.type) {
    case 'VariableDeclarator':
      return nameIn(parent.id)
    case 'AssignmentExpression':
      return nameIn(parent.left)
    case 'Property':
    case 'PropertyDefinition':
    case 'MethodDefinition': {
      const name = parent.computed ? undefined : nameIn(parent.key)
      if (name === undefined || parent.type === 'Property' || !GENERIC_METHODS.has(name)) return name
      const owner = path.findLast(({ type }) => type.startsWith('Class') && type !== 'ClassBody') as ast.Class
      return owner.id?.name ?? name
    }
    default:
      return undefined
  }
}
