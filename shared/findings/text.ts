import { codeFrame } from '../code-frame.ts'
import { type Finding, titleOf } from './finding.ts'

/** A cell or file, as it was when it ran. */
export interface FindingCode {
  readonly label: string
  readonly text: string
}

export interface FindingsTextOptions {
  /** Looks up the `source` of a finding. Without its code, a finding has no code frame. */
  codeOf(source: string): FindingCode | undefined
  /** Adds ANSI colours. */
  readonly hasColor?: boolean
}

const STYLES = { heading: '1;33', place: '2', hint: '36' }

/** Names and code are the user's, and a terminal would obey any control characters in them. */
function printable(text: string): string {
  return text.replace(/[^\P{Cc}\t]/gu, '\ufffd')
}

function findingText(finding: Finding, options: FindingsTextOptions): string {
  const paint = (style: keyof typeof STYLES, text: string): string =>
    options.hasColor ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text
  const { kind, cause, source, line, column, message, hint } = finding
  const code = options.codeOf(source)
  const place = printable(`${code?.label ?? source}:${line}:${column}`)
  return [
    `${paint('heading', titleOf(finding))} [${cause ? `${kind}: ${cause}` : kind}] ${paint('place', `at ${place}`)}`,
    printable(message),
    '',
    ...(code ? [...codeFrame(code.text, finding).map(printable), ''] : []),
    `${paint('hint', 'Fix:')} ${printable(hint)}`,
    '',
  ].join('\n')
}

/** Findings as a terminal shows them, each with a code frame. It is empty if there are none. */
export function findingsText(findings: readonly Finding[], options: FindingsTextOptions): string {
  return findings.map((finding) => findingText(finding, options)).join('\n')
}
