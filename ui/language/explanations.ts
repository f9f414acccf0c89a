// What is shown about code that is already written: a name under the pointer or the caret, and the call being typed.
import { forEachDiagnostic } from '@codemirror/lint'
import { type Extension, Prec, StateEffect, StateField } from '@codemirror/state'
import { EditorView, hoverTooltip, keymap, showTooltip, type Tooltip, type ViewUpdate } from '@codemirror/view'
import { followsCode } from './completion.ts'
import { drawDescription, element } from './description.ts'
import { ask, offsetAt, positionAt } from './requests.ts'

/** A signature follows the caret through its call. Anything else goes at the next key. */
type Note = Tooltip & { readonly isSignature: boolean }

const setNote = StateEffect.define<Note | null>()

const note = StateField.define<Note | null>({
  create: () => null,
  update(shown, { effects, docChanged, selection, changes }) {
    const effect = effects.find((it) => it.is(setNote))
    if (effect) return effect.value as Note | null
    if (shown === null || !(docChanged || selection)) return shown
    return shown.isSignature ? { ...shown, pos: changes.mapPos(shown.pos) } : null
  },
  provide: (field) => showTooltip.from(field),
})

/** What the user asked for by key has the place to itself, wherever the pointer rests. */
function isAskedFor(shown: Note | null): boolean {
  return shown?.isSignature === false
}

/** Only the answer to an editor's latest question is shown. */
const questions = new WeakMap<EditorView, number>()

function nextQuestion(view: EditorView): () => boolean {
  const [serial, { doc, selection }] = [(questions.get(view) ?? 0) + 1, view.state]
  questions.set(view, serial)
  return () =>
    questions.get(view) === serial && view.hasFocus && view.state.doc === doc && view.state.selection.eq(selection)
}

function show(view: EditorView, parts: readonly HTMLElement[], isSignature: boolean): void {
  const dom = element('div', isSignature ? 'signature' : '')
  dom.append(...parts)
  // A click on the text must not take the focus, which would close it.
  dom.addEventListener('mousedown', (event) => event.preventDefault())
  const { head } = view.state.selection.main
  const shown = view.state.field(note)
  const isOnSameLine = shown?.isSignature && view.state.doc.lineAt(shown.pos).from === view.state.doc.lineAt(head).from
  const pos = isOnSameLine ? shown.pos : head
  view.dispatch({
    effects: setNote.of(parts.length > 0 ? { pos, above: true, isSignature, create: () => ({ dom }) } : null),
  })
}

function dismiss(view: EditorView): boolean {
  nextQuestion(view)
  if (view.state.field(note) === null) return false
  view.dispatch({ effects: setNote.of(null) })
  return true
}

function placeOf(cell: string, { state }: EditorView): { cell: string; position: ReturnType<typeof positionAt> } {
  return { cell, position: positionAt(state.doc, state.selection.main.head) }
}

/** Each editor's wait for a signature. While it lasts, typing asks again. */
const awaitingSignature = new WeakSet<EditorView>()

async function showSignature(cell: string, view: EditorView): Promise<void> {
  if (awaitingSignature.has(view)) return
  awaitingSignature.add(view)
  // A turn later the notebook has sent the change that led here.
  await Promise.resolve()
  const isCurrent = nextQuestion(view)
  const serial = questions.get(view)
  const signature = await ask({ type: 'signature', ...placeOf(cell, view) })
  awaitingSignature.delete(view)
  if (isCurrent()) show(view, signature ? [drawDescription(signature)] : [], true)
  else if (view.hasFocus && questions.get(view) === serial) await showSignature(cell, view)
}

async function explainCaret(cell: string, view: EditorView): Promise<void> {
  const isCurrent = nextQuestion(view)
  const place = placeOf(cell, view)
  const { head } = view.state.selection.main
  const about = view.state.wordAt(head) ? await ask({ type: 'hover', ...place }) : undefined
  const description = about ?? (await ask({ type: 'signature', ...place }))
  if (!isCurrent()) return
  const parts = description ? [drawDescription(description)] : []
  forEachDiagnostic(view.state, ({ message }, from, to) => {
    if (from <= head && head <= to) parts.unshift(element('div', 'cm-diagnostic cm-diagnostic-warning', message))
  })
  show(view, parts, description !== undefined && about === undefined)
}

function followTyping(cell: string, update: ViewUpdate): void {
  const { view, state, transactions } = update
  if (update.focusChanged && !view.hasFocus) return void dismiss(view)
  if (!update.docChanged && !update.selectionSet) return
  const { head } = state.selection.main
  const hasOpened =
    transactions.some((it) => it.isUserEvent('input.type')) && /[(,]/.test(state.sliceDoc(head - 1, head))
  if (hasOpened || state.field(note)?.isSignature) void showSignature(cell, view)
}

export function explanations(cell: string): Extension {
  return [
    note,
    EditorView.updateListener.of((update) => followTyping(cell, update)),
    hoverTooltip(
      async (view, offset) => {
        const { state } = view
        if (state.wordAt(offset) === null) return null
        const hover = await ask({ type: 'hover', cell, position: positionAt(state.doc, offset) })
        if (hover === undefined || isAskedFor(view.state.field(note))) return null
        const [pos, end] = [hover.range?.start, hover.range?.end].map((it) => (it ? offsetAt(state.doc, it) : offset))
        return { pos, end, above: true, create: () => ({ dom: drawDescription(hover) }) }
      },
      { hideOnChange: true, hideOn: ({ effects }) => effects.some((it) => it.is(setNote) && isAskedFor(it.value)) },
    ),
    Prec.highest(
      keymap.of([
        // A signature opens by itself, so it must not cost the Esc that leaves the editor.
        { key: 'Escape', run: (view) => !view.state.field(note)?.isSignature && dismiss(view) },
        { key: 'Mod-Enter', run: (view) => (dismiss(view), false) },
        { key: 'Shift-Tab', run: (view) => followsCode(view.state) && (void explainCaret(cell, view), true) },
      ]),
    ),
  ]
}
