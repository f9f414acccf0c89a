import { type ReactElement, type ReactNode, useMemo } from 'react'
import type { SourceText } from '../../shared/tape-file/sections.ts'
import { Editor } from '../editor/Editor.tsx'
import { selectLine, SourceFindings, useLineAnnotations, useLineFindings, useSelectedLine } from '../tape/index.ts'

interface Props {
  readonly text: Pick<SourceText, 'source' | 'label' | 'text'>
  readonly isCurrent?: boolean
  readonly onFocus: () => void
  /** Goes between the code and its findings. */
  readonly children?: ReactNode
}

/** Code that cannot be edited, with the values and findings of the tape on display. */
export function Listing({ text: { source, label, text }, isCurrent, onFocus, children }: Props): ReactElement {
  const annotations = useLineAnnotations(source)
  const selection = useSelectedLine()
  const selected = selection?.source === source ? selection.line : undefined
  const findings = useLineFindings(source)
  const marks = useMemo(
    () => ({ annotations, selected, failed: undefined, findings }),
    [annotations, selected, findings],
  )
  return (
    <article
      className="cell"
      aria-label={label}
      aria-current={isCurrent}
      data-rendered={false}
      tabIndex={0}
      onFocus={onFocus}
    >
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
      {children}
      <SourceFindings source={source} />
    </article>
  )
}
