// `// tapescope-ignore KIND…` silences findings on the next line, and `// tapescope-ignore-all KIND…` in a whole cell or file.
import type { Finding } from '../../../shared/findings/finding.ts'

const DIRECTIVE = /(?:\/\/|\/\*)\s*tapescope-ignore(-all)?(?![\w-])((?:[ \t,]+[a-z]+(?:-[a-z]+)*)*)/
const COMMENT_LINE = /^\s*(\/\/|\/\*.*\*\/\s*$)/

/** With no kind named, a directive covers them all. A cause of `disconnected` may stand for a kind. */
function covers(line: string, isForAll: boolean, { kind, cause }: Pick<Finding, 'kind' | 'cause'>): boolean {
  const match = DIRECTIVE.exec(line)
  if (match === null || Boolean(match[1]) !== isForAll) return false
  const named = match[2].split(/[\s,]+/).filter(Boolean)
  return named.length === 0 || named.some((name) => name === kind || name === cause)
}

/** `text` is the cell or file that the finding blames. */
export function isSilenced(finding: Pick<Finding, 'kind' | 'cause' | 'line'>, text: string): boolean {
  if (!text.includes('tapescope-ignore')) return false
  const lines = text.split(/\r?\n/)
  if (lines.some((line) => covers(line, true, finding))) return true
  // The comment may also end the line itself, or have other comments between it and the line.
  let at = finding.line - 1
  if (covers(lines[at] ?? '', false, finding)) return true
  do if (covers(lines[--at] ?? '', false, finding)) return true
  while (COMMENT_LINE.test(lines[at] ?? ''))
  return false
}
