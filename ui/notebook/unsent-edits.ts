// Edits that could not be sent wait in the browser's storage. A server that is started again has a new token, so it
// is another page that sends them.
import { z } from 'zod'
import { type UserEdit, userEditSchema } from '../../shared/notebook/edits.ts'
import { PAGE_ID } from '../connection/socket.ts'

const storedSchema = z.object({ version: z.literal(1), edits: z.array(userEditSchema) })

const prefixOf = (notebookKey: string): string => `unsent:${notebookKey}:`

let ownKey: string | undefined

/** With no edits, this page's entry is removed. */
export function keepUnsent(notebookKey: string, edits: readonly UserEdit[]): void {
  try {
    if (ownKey !== undefined && edits.length === 0) localStorage.removeItem(ownKey)
    ownKey = edits.length === 0 ? undefined : prefixOf(notebookKey) + PAGE_ID
    if (ownKey !== undefined) localStorage.setItem(ownKey, JSON.stringify({ version: 1, edits }))
  } catch {
    // The storage is full or turned off. The page still has the edits, and warns before it closes.
  }
}

/** Takes over what other pages could not send. */
export function takeUnsent(notebookKey: string): UserEdit[] {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefixOf(notebookKey)) && key !== ownKey)
    return keys.flatMap((key) => {
      const edits = storedSchema.safeParse(JSON.parse(localStorage.getItem(key)!)).data?.edits
      if (edits) localStorage.removeItem(key)
      return edits ?? []
    })
  } catch {
    return []
  }
}

export function onUnsentTaken(listener: () => void): void {
  addEventListener('storage', ({ key, newValue }) => {
    if (key === ownKey && newValue === null) listener()
  })
}
