import { Download } from 'lucide-react'
import { type ReactElement, useState } from 'react'
import { ask, reasonOf } from './state/source.ts'
import { type Shown, useTape } from './state/store.ts'

/** The browser reads the blob after the click, and does not say when it is done. */
const DOWNLOAD_MS = 60_000

function download(bytes: Uint8Array, name: string): void {
  const href = URL.createObjectURL(new Blob([bytes as Uint8Array<ArrayBuffer>], { type: 'application/octet-stream' }))
  Object.assign(document.createElement('a'), { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS)
}

/** Downloads the recordings as a `.tape` file that opens at the one on display. */
export function SaveButton({ shown: { source, info } }: { shown: Shown }): ReactElement | null {
  const [isSaving, setIsSaving] = useState(false)
  if (source.isFile) return null
  const save = async (): Promise<void> => {
    setIsSaving(true)
    try {
      const { bytes, leftOut } = await ask(source, { type: 'save', recording: info.id })
      const notebook = new URLSearchParams(location.search).get('notebook') ?? 'recording'
      download(bytes, `${notebook.replace(/^.*[\\/]|\.ipynb$/gi, '')}.tape`)
      if (leftOut.length > 0) useTape.setState({ error: `The tape was saved. ${leftOut.join(' ')}` })
    } catch (error) {
      useTape.setState({ error: `The tape was not saved. ${reasonOf(error)}` })
    }
    setIsSaving(false)
  }
  return (
    <button
      className="button"
      style={{ padding: '0 6px' }}
      aria-label="Save as a .tape file"
      title="Save the code, values and history as a .tape file"
      disabled={isSaving}
      onClick={() => void save()}
    >
      <Download size={14} />
    </button>
  )
}
