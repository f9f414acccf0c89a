import { Annotation, Compartment, EditorState, Transaction } from '@codemirror/state'
import { EditorView, type KeyBinding } from '@codemirror/view'
import { type ReactNode, type Ref, useEffectEvent, useImperativeHandle, useLayoutEffect, useRef } from 'react'
import type { CellType } from '../../shared/notebook/document.ts'
import { breakpointGutter, setBreakpointLines } from './breakpoint-gutter.ts'
import './editor.css'
import { editorExtensions } from './extensions.ts'
import { type LineMarks, setLineMarks } from './line-marks.ts'

export interface EditorHandle {
  focus(): void
}

interface Props {
  readonly ref: Ref<EditorHandle>
  /** Read once, like `keys`. */
  readonly language: CellType
  readonly keys: () => KeyBinding[]
  readonly isReadOnly?: boolean
  readonly label: string
  readonly source: string
  readonly marks: LineMarks | undefined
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

/** Replaces only the part that differs, so that the caret stays put when another tab edits. */
function adopt(view: EditorView, source: string): void {
  const [before, after] = [view.state.doc.toString(), view.state.toText(source).toString()]
  if (before === after) return
  const shortest = Math.min(before.length, after.length)
  let [head, tail] = [0, 0]
  while (head < shortest && before[head] === after[head]) head++
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++
  view.dispatch({
    changes: { from: head, to: before.length - tail, insert: after.slice(head, after.length - tail) },
    annotations: [fromNotebook.of(true), Transaction.addToHistory.of(false)],
  })
}

/** Leaves the page alone if the line is in sight, and otherwise brings it well clear of the edge. */
function reveal(view: EditorView, line: number): void {
  if (line > view.state.doc.lines) return
  view.dispatch({ effects: EditorView.scrollIntoView(view.state.doc.line(line).from, { y: 'nearest', yMargin: 48 }) })
}

export function Editor({
  ref,
  language,
  keys,
  isReadOnly = false,
  label,
  source,
  marks,
  breakpoints,
  onToggleBreakpoint,
  onChange,
  onVisitLine,
}: Props): ReactNode {
  const parent = useRef<HTMLDivElement>(null)
  const view = useRef<EditorView>(null)
  useImperativeHandle(ref, () => ({ focus: () => view.current?.focus() }), [])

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
  useLayoutEffect(() => adopt(view.current!, source), [source])
  useLayoutEffect(() => {
    view.current!.dispatch({ effects: labelling.reconfigure(EditorView.contentAttributes.of({ 'aria-label': label })) })
  }, [label])
  useLayoutEffect(() => view.current!.dispatch({ effects: setLineMarks.of(marks) }), [marks])
  useLayoutEffect(() => view.current!.dispatch({ effects: setBreakpointLines.of(breakpoints ?? []) }), [breakpoints])
  const selected = marks?.selected
  useLayoutEffect(() => {
    // Someone who is typing does not want the page to move.
    if (selected !== undefined && !document.activeElement?.closest('.cm-editor')) reveal(view.current!, selected)
  }, [selected])

  return <div ref={parent} className="editor" />
}
