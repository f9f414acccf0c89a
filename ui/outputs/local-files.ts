import { type Context, createContext } from 'react'

/** Reaches the files that Markdown names by a path from the notebook's folder. */
export interface LocalFiles {
  /** A data URL. It rejects if there is no such image. */
  readonly image: (reference: string) => Promise<string>
  /** The URL that opens or downloads the file. */
  readonly link: (reference: string) => string
}

/** A page with no server provides none. */
export const LocalFilesContext: Context<LocalFiles | undefined> = createContext<LocalFiles | undefined>(undefined)

export function isLocalReference(address: string): boolean {
  return !/^\s*([a-z][\w+.-]*:|[/\\]{2}|[#?]|$)/i.test(address)
}

/** Text that is not validly encoded stands for itself. */
export function decodeReference(reference: string): string {
  try {
    return decodeURIComponent(reference)
  } catch {
    return reference
  }
}
