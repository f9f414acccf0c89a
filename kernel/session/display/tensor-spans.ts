import type { TensorSpan } from '../../../shared/notebook/outputs.ts'

/** Private-use characters, one a tensor. */
const FIRST_MARK = 0xf700
const MAX_MARKS = 256
const MARKS = /[\uf700-\uf7ff]/g

/**
 * Finds where `inspect` puts each tensor. A mark takes the place of the first character of the tensor's text, so that
 * lines break where they would without it.
 */
export class TensorSpans {
  private readonly marked: { text: string; tensorId: number }[] = []

  mark(text: string, tensorId: number): string {
    if (this.marked.length === MAX_MARKS) return text
    return String.fromCharCode(FIRST_MARK + this.marked.push({ text, tensorId }) - 1) + text.slice(1)
  }

  /** The text without marks, and the tensors in it. Undefined if the value's own text has such characters. */
  resolve(markedText: string): { text: string; spans: TensorSpan[] } | undefined {
    if ((markedText.match(MARKS)?.length ?? 0) !== this.marked.length) return undefined
    const spans: TensorSpan[] = []
    const text = markedText.replace(MARKS, (mark, start: number) => {
      const { text: own, tensorId } = this.marked[mark.charCodeAt(0) - FIRST_MARK] ?? {}
      if (own === undefined) return mark
      spans.push({ start, end: start + own.length, tensorId })
      return own[0]
    })
    return { text, spans }
  }
}
