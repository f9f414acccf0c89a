import { type Token, tokenizer } from 'acorn'
import { compileCell } from '../session/transform/cell.ts'
import { SourceSyntaxError } from '../session/transform/parse.ts'

export type Completeness = { status: 'complete' | 'invalid' } | { status: 'incomplete'; indent: string }

/** After backtracking, the parser blames the start of an unfinished arrow function, so the tokens are asked too. */
function endsInTheOpen(code: string): boolean {
  let [depth, last] = [0, '']
  try {
    for (const { type } of tokenizer(code, { ecmaVersion: 'latest', sourceType: 'module' }) as Iterable<Token>) {
      last = type.label
      depth += Number(['(', '[', '{', '${'].includes(last)) - Number([')', ']', '}'].includes(last))
      if (depth < 0) return false
    }
  } catch (error) {
    // Only these may go on over the next line, unlike a string or a regular expression.
    return /^Unterminated (template|comment)/.test((error as Error).message)
  }
  return depth > 0 || last === '=>'
}

function isAtEnd(code: string, { message, position: { line, column } }: SourceSyntaxError): boolean {
  if (/^Unterminated (string|regular)/.test(message)) return false
  const fromLine = code.split('\n').slice(line - 1)
  return (
    fromLine
      .join('\n')
      .slice(column - 1)
      .trim() === ''
  )
}

/** Whether a console should run this code, or ask for another line. */
export function completenessOf(code: string): Completeness {
  try {
    compileCell(code)
    return { status: 'complete' }
  } catch (error) {
    const ranOut = error instanceof SourceSyntaxError && (isAtEnd(code, error) || endsInTheOpen(code))
    if (!ranOut) return { status: 'invalid' }
    const last = code.trimEnd().split('\n').at(-1)!
    return { status: 'incomplete', indent: /^\s*/.exec(last)![0] + (/[([{]$/.test(last) ? '  ' : '') }
  }
}
