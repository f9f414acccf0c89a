import { Annotation, Compartment, EditorState, type Extension, Transaction } from '@codemirror/state'
import { EditorView, type KeyBinding } from '@codemirror/view'
import { type ReactNode, type Ref, useEffectEvent, useImperativeHandle, useLayoutEffect, useRef } from 'react'
import type { CellType } from '../../shared/notebook/document.ts'
import { changesBetween } from '../../shared/notebook/merge-text.ts'
import { breakpointGutter, setBreakpointLines } from './breakpoint-gutter.ts'
import './editor.css'
import { editorExtensions } from './extensions.ts'
import { type Highlights, setHighlights } from './highlights.ts'
import { type LineMarks, setLineMarks } from './line-marks.ts'

export interface EditorHandle {
  /** Without `caret`, it stays where it was. */
  focus(caret?: readonly [anchor: number, head: number] | 'start' | 'end'): void
}

interface Props {
  readonly ref: Ref<EditorHandle>
  /** Read once, like `keys` and `extensions`. */
  readonly language: CellType
  readonly keys: () => KeyBinding[]
  /** Their keys come before all others. */
  readonly extensions?: () => Extension
  readonly isReadOnly?: boolean
  readonly label: string
  readonly source: string
  readonly marks: LineMarks | undefined
  readonly highlights?: Highlights
  /** Only an editor that starts with these can set breakpoints. */
  readonly breakpoints?: readonly number[]
  readonly onToggleBreakpoint?: (line: number) => void
  readonly onChange: (source: string) => void
  /** The user put the caret on a line, by pointer or by key. */
  readonly onVisitLine: (line: number) => void
}

/** Marks a change that came from the notebook, and so must not go back to it. */
const fromNotebook = Annotation.define<true>()
const labelling = new Compartment()

/** Replaces only the parts that differ, so that the caret stays put when another tab edits. */
function adopt(view: EditorView, source: string): void {
  const [before, after] = [view.state.doc.toString(), view.state.toText(source).toString()]
  if (before === after) return
  view.dispatch({
    changes: changesBetween(before, after),
    annotations: [fromNotebook.of(true), Transaction.addToHistory.of(false)],
  })
}

/** Leaves the page alone if the line is in sight, and otherwise brings it well clear of the edge. */
function reveal(view: EditorView, line: number): void {
  if (line > view.state.doc.lines) return
  view.dispatch({ effects: EditorView.scrollIntoView(view.state.doc.line(line).from, { y: 'nearest', yMargin: 48 }) })
}

function focus(view: EditorView, caret: Parameters<EditorHandle['focus']>[0]): void {
  const { length } = view.state.doc
  const [anchor, head] = (caret === 'start' ? [0, 0] : caret === 'end' ? [length, length] : (caret ?? [])).map((at) =>
    Math.min(at, length),
  )
  view.focus()
  view.dispatch({ selection: caret && { anchor, head }, scrollIntoView: true })
}

export function Editor({
  ref,
  language,
  keys,
  extensions: added,
  isReadOnly = false,
  label,
  source,
  marks,
  highlights,
  breakpoints,
  onToggleBreakpoint,
  onChange,
  onVisitLine,
}: Props): ReactNode {
  const parent = useRef<HTMLDivElement>(null)
  const view = useRef<EditorView>(null)

  const changed = useEffectEvent(onChange)
  const visited = useEffectEvent(onVisitLine)
  const toggled = useEffectEvent((line: number) => onToggleBreakpoint?.(line))
  const create = useEffectEvent(() => {
    const listener = EditorView.updateListener.of(({ transactions, state }) => {
      if (transactions.some((it) => it.docChanged && !it.annotation(fromNotebook))) changed(state.doc.toString())
      const { empty, head } = state.selection.main
      if (empty && transactions.some((it) => it.isUserEvent('select'))) visited(state.doc.lineAt(head).number)
    })
    const extensions = [
      added?.() ?? [],
      editorExtensions(language, keys()),
      EditorState.readOnly.of(isReadOnly),
      language === 'code' && breakpoints ? breakpointGutter((line) => toggled(line)) : [],
      labelling.of([]),
      listener,
    ]
    return new EditorView({ parent: parent.current!, doc: source, extensions })
  })

  useLayoutEffect(() => {
    const created = (view.current = create())
    return () => created.destroy()
  }, [])
  // After the view exists, so that whoever is given the handle can use it at once.
  useImperativeHandle(ref, () => ({ focus: (caret) => focus(view.current!, caret) }), [])
  useLayoutEffect(() => adopt(view.current!, source), [source])
  useLayoutEffect(() => {
    view.current!.dispatch({ effects: labelling.reconfigure(EditorView.contentAttributes.of({ 'aria-label': label })) })
  }, [label])
  useLayoutEffect(() => view.current!.dispatch({ effects: setLineMarks.of(marks) }), [marks])
  useLayoutEffect(() => view.current!.dispatch({ effects: setBreakpointLines.of(breakpoints ?? []) }), [breakpoints])
  useLayoutEffect(() => view.current!.dispatch({ effects: setHighlights.of(highlights) }), [highlights])
  const found = highlights?.active
  useLayoutEffect(() => {
    if (found !== undefined) reveal(view.current!, view.current!.state.doc.lineAt(found).number)
  }, [found])
  const selected = marks?.selected
  useLayoutEffect(() => {
    // Someone who is typing does not want the page to move.
    if (selected !== undefined && !document.activeElement?.closest('.cm-editor')) reveal(view.current!, selected)
  }, [selected])

  return <div ref={parent} className="editor" />
}
