import { type ReactElement, useMemo } from 'react'
import type { TapeFile } from '../../shared/tape-file/reader.ts'
import type { SourceText } from '../../shared/tape-file/sections.ts'
import { Editor } from '../editor/Editor.tsx'
import {
  selectLine,
  showSource,
  SourceFindings,
  useLineAnnotations,
  useLineFindings,
  useSelectedLine,
} from '../tape/index.ts'
import { useTape } from '../tape/state/store.ts'

function Listing({ text: { source, label, text } }: { text: SourceText }): ReactElement {
  const annotations = useLineAnnotations(source)
  const selection = useSelectedLine()
  const selected = selection?.source === source ? selection.line : undefined
  const findings = useLineFindings(source)
  const marks = useMemo(
    () => ({ annotations, selected, failed: undefined, findings }),
    [annotations, selected, findings],
  )
  return (
    <article className="cell" aria-label={label} tabIndex={0} onFocus={() => showSource(source)}>
      <span className="cell-label">{label}</span>
      <Editor
        isReadOnly
        ref={null}
        language="code"
        label={`Source of ${label}`}
        source={text.trimEnd()}
        marks={marks}
        keys={() => []}
        onChange={() => {}}
        onVisitLine={(line) => selectLine(source, line)}
      />
      <SourceFindings source={source} />
    </article>
  )
}

/** The code in a tape file, as it was when the recording on display was made. */
export function SourcePane({ file }: { file: TapeFile }): ReactElement {
  const run = useTape(({ shown }) => shown?.run ?? Infinity)
  const texts = useMemo(() => file.textsAt(run), [file, run])
  return (
    <section className="notebook" aria-label="Source">
      {texts.length === 0 && <p className="saved-note">The code is not in this file.</p>}
      {texts.map((text) => (
        <Listing key={text.source} text={text} />
      ))}
    </section>
  )
}
