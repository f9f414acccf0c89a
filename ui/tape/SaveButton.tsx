import { Download } from 'lucide-react'
import type { ReactElement } from 'react'
import { create } from 'zustand'
import './save.css'
import { ask, reasonOf } from './state/source.ts'
import type { Shown } from './state/store.ts'

/** The browser reads the blob after the click, and does not say when it is done. */
const DOWNLOAD_MS = 60_000

/** Apart from the panel's state, which is replaced whenever a running cell brings a new recording. */
const useSaving = create<{ isSaving: boolean; note?: string }>(() => ({ isSaving: false }))

function download(bytes: Uint8Array, name: string): void {
  const href = URL.createObjectURL(new Blob([bytes as Uint8Array<ArrayBuffer>], { type: 'application/octet-stream' }))
  Object.assign(document.createElement('a'), { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS)
}

/** Downloads the recordings as a `.tape` file that opens at the one on display. */
export function SaveButton({ shown: { source, info } }: { shown: Shown }): ReactElement | null {
  const { isSaving, note } = useSaving()
  if (source.isFile) return null
  const save = async (): Promise<void> => {
    useSaving.setState({ isSaving: true, note: undefined })
    try {
      const { bytes, leftOut } = await ask(source, { type: 'save', recording: info.id })
      const notebook = new URLSearchParams(location.search).get('notebook') ?? 'recording'
      download(bytes, `${notebook.replace(/^.*[\\/]|\.ipynb$/gi, '')}.tape`)
      if (leftOut.length > 0) useSaving.setState({ note: `The tape was saved. ${leftOut.join(' ')}` })
    } catch (error) {
      useSaving.setState({ note: `The tape was not saved. ${reasonOf(error)}` })
    }
    useSaving.setState({ isSaving: false })
  }
  return (
    <div className="tape-save">
      <button
        className="button"
        aria-label="Save as a .tape file"
        title="Save the code, values and history as a .tape file"
        disabled={isSaving}
        onClick={() => void save()}
      >
        {isSaving ? 'Saving…' : <Download size={14} />}
      </button>
      {note !== undefined && (
        <p role="alert">
          {note}{' '}
          <button className="tape-link" onClick={() => useSaving.setState({ note: undefined })}>
            Dismiss
          </button>
        </p>
      )}
    </div>
  )
}
