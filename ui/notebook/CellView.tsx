import type { Extension } from '@codemirror/state'
import {
  memo,
  type MouseEvent,
  type ReactNode,
  useDeferredValue,
  useEffect,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from 'react'
import { useShallow } from 'zustand/shallow'
import type { Cell, CellRun } from '../../shared/notebook/document.ts'
import { toggleLine, useDebug } from '../breakpoints/store.ts'
import { editorKeys } from '../commands/keys.ts'
import { Editor, type EditorHandle } from '../editor/Editor.tsx'
import type { LineMarks } from '../editor/line-marks.ts'
import { useHighlights } from '../find/store.ts'
import { languageHelp } from '../language/index.ts'
import { Markdown } from '../outputs/Markdown.tsx'
import { Outputs } from '../outputs/Outputs.tsx'
import { selectLine, SourceFindings, useLineAnnotations, useLineFindings, useSelectedLine } from '../tape/index.ts'
import { CellToolbar } from './CellToolbar.tsx'
import { registerEditor } from './editors.ts'
import { focusCell, setCollapsed, useFocus } from './focus.ts'
import { pastedImages } from './pasted-images.ts'
import { showTapeOf, useSourceAsSaved } from './saved-tapes.ts'
import { extendSelectionTo, selectedCells } from './selection.ts'
import { editNotebook } from './store.ts'

/** A quicker run's time would be noise. */
const NOTABLE_MS = 500

/** Line numbers from a run mean nothing once the text has changed. */
function useLineMarks({ id, source, run }: Cell): LineMarks | undefined {
  const annotations = useLineAnnotations(id)
  const findings = useLineFindings(id)
  const selection = useSelectedLine()
  const selected = selection?.source === id ? selection.line : undefined
  const isAsRun = (useSourceAsSaved(id) ?? run?.source) === source
  const failed = run?.errorLine
  return useMemo(
    () => (isAsRun ? { annotations, selected, failed, findings } : undefined),
    [isAsRun, annotations, selected, failed, findings],
  )
}

function runLabel(run: CellRun | undefined): string | undefined {
  if (run?.state === 'queued' || run?.state === 'running') return run.state
  const milliseconds = run?.milliseconds ?? 0
  return milliseconds >= NOTABLE_MS ? `${(milliseconds / 1000).toFixed(1)} s` : undefined
}

function extensionsOf({ id, type }: Cell): Extension {
  return [registerEditor(id), type === 'code' ? languageHelp(id) : type === 'markdown' ? pastedImages(id) : []]
}

/** Within the current cell, Shift selects text as usual. */
function extendOnShiftClick(id: string, event: MouseEvent): void {
  const { current = id } = useFocus.getState()
  if (!event.shiftKey || current === id) return
  event.preventDefault()
  event.stopPropagation()
  extendSelectionTo(id)
}

interface Props {
  readonly cell: Cell
  /** Counts the code cells, and is what errors and the tape call this one. */
  readonly number: number | undefined
  /** Why its outputs may be out of date. */
  readonly staleness: string | undefined
  /** It is one of several that are selected. */
  readonly isSelected: boolean
  readonly isDropTarget: boolean
}

export const CellView = memo(function CellView({
  cell,
  number,
  staleness,
  isSelected,
  isDropTarget,
}: Props): ReactNode {
  const { id, type, source } = cell
  const element = useRef<HTMLElement>(null)
  const editor = useRef<EditorHandle>(null)
  const isCurrent = useFocus((focus) => focus.current === id)
  const request = useFocus((focus) => (focus.request?.cell === id ? focus.request : undefined))
  const highlights = useHighlights(cell)
  const isRendered = useFocus((focus) => type === 'markdown' && !focus.unrendered.has(id) && highlights === undefined)
  const isCollapsed = useFocus((focus) => focus.collapsed.has(id))
  // A toolbar for each of hundreds of cells would be much of the page.
  const [wasPointedAt, setPointedAt] = useState(false)
  // Redrawing the editor would hold up the graph at each step of the debugger.
  const marks = useDeferredValue(useLineMarks(cell))
  const breakpoints = useDebug(
    useShallow((debug) => debug.breakpoints.lines.filter((it) => it.source === id).map(({ line }) => line)),
  )
  const isPaused = useDebug(({ pause }) => pause !== undefined && cell.run?.state === 'running')
  const label = number === undefined ? `${type} cell` : `cell ${number}`

  // Before the next key arrives.
  useLayoutEffect(() => {
    if (request === undefined) return
    if (request.mode === 'edit') editor.current?.focus(request.caret)
    else {
      element.current?.focus({ preventScroll: true })
      element.current?.querySelector('.editor, .markdown')?.scrollIntoView({ block: 'nearest' })
    }
    useFocus.setState({ request: undefined })
  }, [request])

  const state = cell.run?.state
  const isBusy = state === 'queued' || state === 'running'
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
      aria-busy={isBusy}
      data-rendered={isRendered}
      data-state={state}
      data-stale={staleness !== undefined && !isBusy}
      data-selected={isSelected}
      data-drop-target={isDropTarget}
      tabIndex={0}
      onPointerEnter={() => setPointedAt(true)}
      onMouseDownCapture={(event) => extendOnShiftClick(id, event)}
      onFocus={({ target }) => {
        const { current } = useFocus.getState()
        // The toolbar of a selected cell acts on all that are selected.
        if (target.closest('.cell-toolbar') && selectedCells().includes(cell)) return
        if (current !== id || target !== element.current) useFocus.setState({ current: id, anchor: undefined })
        // After Shift-Enter the next cell is current already, and the tape stays on the one that ran.
        if (current !== id) showTapeOf(id)
      }}
    >
      {number !== undefined && (
        <span className="cell-label">
          {[label, isPaused ? 'paused' : runLabel(cell.run), !isBusy && staleness].filter(Boolean).join(' · ')}
        </span>
      )}
      {(wasPointedAt || isCurrent) && <CellToolbar id={id} type={type} isRendered={isRendered} />}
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
          highlights={highlights}
          breakpoints={breakpoints}
          onToggleBreakpoint={(line) => toggleLine({ source: id, line })}
          keys={editorKeys}
          extensions={() => extensionsOf(cell)}
          onChange={(text) => editNotebook({ type: 'set-source', cell: id, source: text })}
          onVisitLine={(line) => marks && selectLine(id, line)}
        />
      )}
      {isCollapsed && outputCount > 0 ? (
        <button className="quiet-button hidden-output" onClick={() => setCollapsed([id], false)}>
          Show the hidden output
        </button>
      ) : (
        <Outputs outputs={cell.outputs} />
      )}
      {!isCollapsed && <SourceFindings source={id} />}
    </article>
  )
})
