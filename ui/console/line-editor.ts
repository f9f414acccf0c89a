// The state of the line that is being typed in the console, and what each key does to it. It draws nothing.
import { typescriptLanguage } from '@codemirror/lang-javascript'

const MAX_HISTORY = 500
const graphemes = new Intl.Segmenter()

/** Whether the parser ran out of text, as in an open bracket or after an operator. */
function isUnfinished(code: string): boolean {
  const end = code.trimEnd().length
  let ranOut = false
  typescriptLanguage.parser.parse(code).iterate({
    enter: ({ type, to }) => void (ranOut ||= type.isError && to >= end),
  })
  return ranOut
}

export class LineEditor {
  text: string = ''
  caret: number = 0
  /** Oldest first. */
  private readonly history: string[]
  /** The entry that is shown. At `history.length` it is the draft. */
  private recalled: number
  private draft: string = ''

  constructor(history: readonly string[]) {
    this.history = [...history]
    this.recalled = history.length
  }

  insert(text: string): void {
    this.replace(this.caret, this.caret, text)
  }

  /** Empties the line, and returns what it held. */
  take(): string {
    const { text } = this
    this.show('')
    this.recalled = this.history.length
    return text
  }

  /** Returns the code to run, or starts another line if it is unfinished. Enter on an empty last line runs it anyway. */
  enter(): string | undefined {
    if (this.text.trim() !== '' && !/\n\s*$/.test(this.text) && isUnfinished(this.text)) {
      this.insert('\n')
      return undefined
    }
    const code = this.text.trimEnd()
    if (code !== '' && code !== this.history.at(-1) && this.history.push(code) > MAX_HISTORY) this.history.shift()
    this.take()
    return code
  }

  /** Applies an editing key, given as the terminal sends it. Returns false if it is not one. */
  press(key: string): boolean {
    const { text, caret } = this
    const lineStart = text.slice(0, caret).lastIndexOf('\n') + 1
    const lineEnd = caret + text.slice(caret).search(/\n|$/)
    const segments = graphemes.segment(text)
    const before = segments.containing(caret - 1)?.index ?? 0
    const after = caret + (segments.containing(caret)?.segment.length ?? 0)
    const wordBefore = text.slice(0, caret).search(/[\p{L}\p{N}_$]*[^\p{L}\p{N}_$]*$/u)
    const wordAfter = caret + /^[^\p{L}\p{N}_$]*[\p{L}\p{N}_$]*/u.exec(text.slice(caret))![0].length
    const moveTo = (position: number) => () => void (this.caret = position)
    const erase = (from: number, to: number) => () => this.replace(from, to, '')

    const bindings: [keys: string[], action: () => void][] = [
      [['\x1b[D', '\x02'], moveTo(before)],
      [['\x1b[C', '\x06'], moveTo(after)],
      [['\x1b[1;5D', '\x1b[1;3D', '\x1bb'], moveTo(wordBefore)],
      [['\x1b[1;5C', '\x1b[1;3C', '\x1bf'], moveTo(wordAfter)],
      [['\x1b[H', '\x01'], moveTo(lineStart)],
      [['\x1b[F', '\x05'], moveTo(lineEnd)],
      [['\x7f'], erase(before, caret)],
      [['\x1b[3~', '\x04'], erase(caret, after)],
      [['\x17', '\x1b\x7f', '\b'], erase(wordBefore, caret)],
      [['\x15'], erase(lineStart, caret)],
      [['\x0b'], erase(caret, lineEnd)],
      [
        ['\x1b[A', '\x10'],
        () => (lineStart === 0 ? this.recall(-1) : this.moveToLineAt(lineStart - 1, caret - lineStart)),
      ],
      [
        ['\x1b[B', '\x0e'],
        () => (lineEnd === text.length ? this.recall(1) : this.moveToLineAt(lineEnd + 1, caret - lineStart)),
      ],
    ]
    const binding = bindings.find(([keys]) => keys.includes(key))
    binding?.[1]()
    return binding !== undefined
  }

  private moveToLineAt(position: number, column: number): void {
    const start = this.text.slice(0, position).lastIndexOf('\n') + 1
    const target = start + Math.min(column, this.text.slice(start).search(/\n|$/))
    this.caret = graphemes.segment(this.text).containing(target)?.index ?? target
  }

  private recall(by: 1 | -1): void {
    const index = this.recalled + by
    if (index < 0 || index > this.history.length) return
    if (this.recalled === this.history.length) this.draft = this.text
    this.recalled = index
    this.show(this.history[index] ?? this.draft)
  }

  private show(text: string): void {
    this.text = text
    this.caret = text.length
  }

  replace(from: number, to: number, text: string): void {
    this.text = this.text.slice(0, from) + text + this.text.slice(to)
    this.caret = from + text.length
  }
}
