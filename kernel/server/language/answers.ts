// Turns what the language server says about a cell's module into what the page is told about the cell.
import * as lsp from 'vscode-languageserver-protocol'
import type { Completion, Description, Problem, Range, Signature } from '../../../shared/protocol/language.ts'
import { HEADER_LINES } from './cell-modules.ts'
import { VIRTUAL_PREFIX } from './project.ts'

const KINDS = new Map<number, string>(
  Object.entries(lsp.CompletionItemKind).map(([name, kind]) => [kind, name.toLowerCase()]),
)

/** A type that is left out is no mistake in a notebook. */
const IMPLICIT_ANY = new Set([
  2683, 7005, 7006, 7008, 7009, 7010, 7011, 7015, 7016, 7017, 7018, 7019, 7022, 7023, 7024, 7031, 7034, 7052, 7053,
  7057,
])
/** In `const x = x.add(1)`, the old value is there until the new one is ready. */
const USED_BEFORE_DECLARED = new Set([2448, 2449, 2454])

function rangeInCell({ start, end }: lsp.Range): Range {
  return { start: { ...start, line: start.line - HEADER_LINES }, end: { ...end, line: end.line - HEADER_LINES } }
}

/** Takes out what shows only because cells are modules, and the rank that a tensor's type does not know. */
function tidy(text: string): string {
  return text
    .replace(/^\(alias\) /gm, '')
    .replace(/\n(import|export) [\w$]+( = [\w$.]+)?$/, '')
    .replace(/typeof import\("[^"]*\/kernel\/api\/index(\.\w+)*"\)/g, 'typeof tf')
    .replace(/import\("[^"]*"\)\./g, '')
    .replace(/\b(Tensor|Variable|Methods|\w+Methods)<any>/g, '$1')
}

/** Each `{@link}` comes as a link to a file, which a page cannot follow. */
function markdownOf(content: string | lsp.MarkupContent | undefined): string {
  const text = typeof content === 'string' ? content : (content?.value ?? '')
  return text.replace(/\[([^\]]*)\]\(file:[^)]*\)/g, '$1').trim()
}

export function completionsOf(items: readonly lsp.CompletionItem[]): Completion[] {
  return items
    .filter(({ label }) => !label.startsWith(VIRTUAL_PREFIX))
    .map(({ label, kind, sortText, insertText, textEdit }) => {
      const range = textEdit && rangeInCell('range' in textEdit ? textEdit.range : textEdit.replace)
      const text = textEdit?.newText ?? insertText ?? label
      const edit = range !== undefined || text !== label ? { range, text } : undefined
      return { label, kind: KINDS.get(kind ?? 0) ?? 'text', order: sortText ?? '', edit }
    })
}

export function descriptionOf({ detail, documentation }: lsp.CompletionItem): Description | undefined {
  return detail ? { code: tidy(detail), documentation: markdownOf(documentation) } : undefined
}

export function hoverOf(hover: lsp.Hover | null): (Description & { range?: Range }) | undefined {
  const parts = /^```\w*\n([^]*?)\n```([^]*)/.exec(markdownOf(hover?.contents as lsp.MarkupContent | undefined))
  if (parts === null) return undefined
  return { code: tidy(parts[1]), documentation: parts[2].trim(), range: hover!.range && rangeInCell(hover!.range) }
}

export function signatureOf(help: lsp.SignatureHelp | null): Signature | undefined {
  const index = help?.activeSignature ?? 0
  const signature = help?.signatures[index]
  if (signature === undefined) return undefined
  const code = tidy(signature.label)
  const parameters = signature.parameters ?? []
  const active = signature.activeParameter ?? help!.activeParameter ?? 0
  let parameter: [number, number] | undefined
  for (const { label } of active < parameters.length ? parameters.slice(0, active + 1) : []) {
    const text = tidy(label as string)
    const from = code.indexOf(text, parameter?.[1] ?? code.indexOf('('))
    parameter = from < 0 ? undefined : [from, from + text.length]
  }
  const documentation = [parameters[active]?.documentation, signature.documentation].map(markdownOf).join('\n\n').trim()
  return { code, documentation, parameter, overload: [index, help!.signatures.length] }
}

export function problemsOf(
  items: readonly lsp.Diagnostic[],
  isDeclaredElsewhere: (name: string) => boolean,
): Problem[] {
  return items.flatMap(({ range, severity, code, message }) => {
    const text = markdownOf(message)
    if (severity !== lsp.DiagnosticSeverity.Error || range.start.line < HEADER_LINES) return []
    if (IMPLICIT_ANY.has(Number(code))) return []
    if (USED_BEFORE_DECLARED.has(Number(code)) && isDeclaredElsewhere(/'(.*?)'/.exec(text)?.[1] ?? '')) return []
    return { range: rangeInCell(range), message: tidy(text) }
  })
}
