const CONTEXT_LINES = 2
const MAX_LINE_LENGTH = 160

/** A line of code with those before it, and a caret under the column. Both count from 1. */
export function codeFrame(text: string, { line, column }: { line: number; column: number }): string[] {
  const lines = text.split(/\r?\n/)
  const first = Math.max(line - CONTEXT_LINES, 1)
  const width = String(line).length
  const from = Math.max(column - MAX_LINE_LENGTH + 20, 0)
  const shown = lines.slice(first - 1, line).map((content) => content.slice(from, from + MAX_LINE_LENGTH))
  const indent = (shown.at(-1) ?? '').slice(0, column - 1 - from).replace(/[^\t]/g, ' ')
  return [
    ...shown.map((content, index) => {
      const number = first + index
      return `${number === line ? '>' : ' '} ${String(number).padStart(width)} | ${content}`
    }),
    `  ${' '.repeat(width)} | ${indent}^`,
  ]
}
