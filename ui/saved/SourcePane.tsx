import { type ReactElement, useMemo } from 'react'
import type { TapeFile } from '../../shared/tape-file/reader.ts'
import { showSource } from '../tape/index.ts'
import { useTape } from '../tape/state/store.ts'
import { Listing } from './Listing.tsx'

/** The code in a tape file, as it was when the recording on display was made. */
export function SourcePane({ file }: { file: TapeFile }): ReactElement {
  const run = useTape(({ shown }) => shown?.run ?? Infinity)
  const texts = useMemo(() => file.textsAt(run), [file, run])
  return (
    <section className="notebook" aria-label="Source">
      {texts.length === 0 && <p className="saved-note">The code is not in this file.</p>}
      {texts.map((text) => (
        <Listing key={text.source} text={text} onFocus={() => showSource(text.source)} />
      ))}
    </section>
  )
}
