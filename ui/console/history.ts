// The console's history is kept in the browser, and shared by its tabs.
import { z } from 'zod'

const KEY = 'tapescope.console-history.v1'
const MAX_ENTRIES = 500
/** A browser gives a site about 5 million characters, and one huge paste must not keep later input from being saved. */
const MAX_SAVED_LENGTH = 1_000_000
const MAX_SAVED_ENTRY = 100_000

/** Oldest first. */
export function loadHistory(): string[] {
  try {
    return z.array(z.string()).parse(JSON.parse(localStorage.getItem(KEY) ?? '[]'))
  } catch {
    return []
  }
}

/** Adds to what is stored now, so that what another tab has added stays. */
export function addToHistory(code: string): void {
  const stored = loadHistory()
  if (code === stored.at(-1) || code.length > MAX_SAVED_ENTRY) return
  const entries = [...stored, code].slice(-MAX_ENTRIES)
  let length = entries.reduce((sum, entry) => sum + entry.length, 0)
  while (length > MAX_SAVED_LENGTH) length -= entries.shift()!.length
  try {
    localStorage.setItem(KEY, JSON.stringify(entries))
  } catch {
    // Storage is full or forbidden, so the history lasts only as long as the page.
  }
}
