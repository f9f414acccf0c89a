import { memo, type ReactNode, useEffect, useMemo, useRef } from 'react'
import { useShallow } from 'zustand/shallow'
import type { Cell, CellRun } from '../../shared/notebook/document.ts'
import { toggleLine, useDebug } from '../breakpoints/store.ts'
import { Editor, type EditorHandle } from '../editor/Editor.tsx'
import type { LineMarks } from '../editor/line-marks.ts'
import { Markdown } from '../outputs/Markdown.tsx'
import { Outputs } from '../outputs/Outputs.tsx'
import { selectLine, showSource, useLineAnnotations, useSelectedLine } from '../tape/index.ts'
import { CellToolbar } from './CellToolbar.tsx'
import { focusCell, useFocus } from './focus.ts'
import { editorKeys, handleSelectedKey } from './keys.ts'
import { editNotebook } from './store.ts'

/** A quicker run's time would be noise. */
const NOTABLE_MS = 500

/** Line numbers from a run mean nothing once the text has changed. */
function useLineMarks({ id, source, run }: Cell): LineMarks | undefined {
  const annotations = useLineAnnotations(id)
  const selection = useSelectedLine()
  const selected = selection?.source === id ? selection.line : undefined
  const isAsRun = run !== undefined && run.source === source
  const failed = run?.errorLine
  return useMemo(
    () => (isAsRun ? { annotations, selected, failed } : undefined),
    [isAsRun, annotations, selected, failed],
  )
}

function runLabel(run: CellRun | undefined): string | undefined {
  if (run?.state === 'queued' || run?.state === 'running') return run.state
  const milliseconds = run?.milliseconds ?? 0
  return milliseconds >= NOTABLE_MS ? `${(milliseconds / 1000).toFixed(1)} s` : undefined
}

/** `number` counts the code cells, and is what errors and the tape call this one. */
export const CellView = memo(function CellView({ cell, number }: { cell: Cell; number?: number }): ReactNode {
  const { id, type, source } = cell
  const element = useRef<HTMLElement>(null)
  const editor = useRef<EditorHandle>(null)
  const isCurrent = useFocus((focus) => focus.current === id)
  const request = useFocus((focus) => (focus.request?.cell === id ? focus.request : undefined))
  const isRendered = useFocus((focus) => type === 'markdown' && !focus.unrendered.has(id))
  const marks = useLineMarks(cell)
  const breakpoints = useDebug(
    useShallow((debug) => debug.breakpoints.lines.filter((it) => it.source === id).map(({ line }) => line)),
  )
  const isPaused = useDebug(({ pause }) => pause !== undefined && cell.run?.state === 'running')
  const label = number === undefined ? `${type} cell` : `cell ${number}`

  useEffect(() => {
    if (request === undefined) return
    if (request.mode === 'edit') editor.current?.focus()
    else element.current?.focus({ preventScroll: true })
    element.current?.querySelector('.cm-editor, .markdown')?.scrollIntoView({ block: 'nearest' })
    useFocus.setState({ request: undefined })
  }, [request])

  const state = cell.run?.state
  const outputCount = cell.outputs.length
  useEffect(() => {
    if (state === undefined || state === 'queued' || !useFocus.getState().isFollowing) return
    const target = outputCount > 0 ? element.current?.querySelector('.outputs') : element.current
    target?.scrollIntoView({ block: 'nearest' })
  }, [state, outputCount])

  return (
    <article
      ref={element}
      className="cell"
      aria-label={label}
      aria-current={isCurrent}
      aria-busy={state === 'queued' || state === 'running'}
      data-rendered={isRendered}
      data-state={state}
      tabIndex={0}
      onKeyDown={(event) => handleSelectedKey(id, event)}
      onFocus={() => {
        // After Shift-Enter the next cell is current already, and the tape stays on the one that ran.
        if (useFocus.getState().current === id) return
        useFocus.setState({ current: id })
        showSource(id)
      }}
    >
      {number !== undefined && (
        <span className="cell-label">
          {[label, isPaused ? 'paused' : runLabel(cell.run)].filter(Boolean).join(' · ')}
        </span>
      )}
      <CellToolbar cell={cell} isRendered={isRendered} />
      {isRendered ? (
        <div onDoubleClick={() => focusCell(id, 'edit')}>
          <Markdown source={source.trim() || '*Double-click to write.*'} attachments={cell.otherFields.attachments} />
        </div>
      ) : (
        <Editor
          key={type}
          ref={editor}
          language={type}
          label={`Source of ${label}`}
          source={source}
          marks={marks}
          breakpoints={breakpoints}
          onToggleBreakpoint={(line) => toggleLine({ source: id, line })}
          keys={() => editorKeys(id)}
          onChange={(text) => editNotebook({ type: 'set-source', cell: id, source: text })}
          onVisitLine={(line) => marks && selectLine(id, line)}
        />
      )}
      <Outputs outputs={cell.outputs} />
    </article>
  )
})
