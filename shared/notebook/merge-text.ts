import { diffChars } from 'diff'

/** Texts that differ by more than this count as one replacement, so that no merge holds up the server. */
const MAX_DIFFERENCE = 400

/** `from` and `to` are places in the text before the change. */
export interface TextChange {
  readonly from: number
  readonly to: number
  readonly insert: string
}

function isLowSurrogate(text: string, at: number): boolean {
  return (text.charCodeAt(at) & 0xfc00) === 0xdc00
}

/** Cutting "two " or "wo t" from "one two three" leaves the same text. People cut from the start of a word. */
function deletion(text: string, from: number, length: number): TextChange {
  let start = from
  while (/\w/.test(text.charAt(start - 1)) && text[start - 1] === text[start + length - 1]) start--
  if (/\w/.test(text.charAt(start - 1))) start = from
  return { from: start, to: start + length, insert: '' }
}

/** The changes that turn one text into another, in order. */
export function changesBetween(before: string, after: string): TextChange[] {
  const shortest = Math.min(before.length, after.length)
  let [head, tail] = [0, 0]
  while (head < shortest && before[head] === after[head]) head++
  if (isLowSurrogate(before, head)) head = Math.max(head - 1, 0)
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++
  if (isLowSurrogate(before, before.length - tail)) tail--
  const [removed, insert] = [before, after].map((text) => text.slice(head, text.length - tail))
  if (removed === insert) return []
  if (insert === '') return [deletion(before, head, removed.length)]
  const parts = removed ? diffChars(removed, insert, { maxEditLength: MAX_DIFFERENCE }) : undefined
  if (parts === undefined) return [{ from: head, to: head + removed.length, insert }]

  const changes: TextChange[] = []
  for (const { value, added, removed: isRemoved } of parts) {
    const to = head + (added ? 0 : value.length)
    if (added || isRemoved) changes.push({ from: head, to, insert: added ? value : '' })
    head = to
  }
  return changes
}

/**
 * Joins two changes of `base`. What either inserted is there, and what either deleted is gone. Where both inserted,
 * ours comes first, so that it stays beside the letter that was typed before it.
 */
export function mergeText(base: string, ours: string, theirs: string): string {
  if (base === theirs || ours === theirs) return ours
  const changes = [...changesBetween(base, ours), ...changesBetween(base, theirs)].sort((a, b) => a.from - b.from)
  let [merged, done] = ['', 0]
  for (const { from, to, insert } of changes) {
    merged += base.slice(done, Math.max(from, done)) + insert
    done = Math.max(done, to)
  }
  return merged + base.slice(done)
}
