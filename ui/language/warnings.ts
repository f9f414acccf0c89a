// Type errors, as warnings. Only cells in sight are checked, and none until the user has been in an editor.
import { diagnosticCount, setDiagnostics } from '@codemirror/lint'
import type { Extension } from '@codemirror/state'
import { EditorView, ViewPlugin } from '@codemirror/view'
import { MAX_CHECKED_CELLS } from '../../shared/protocol/language.ts'
import { useConnection } from '../connection/socket.ts'
import { useNotebook } from '../notebook/store.ts'
import { ask, offsetAt } from './requests.ts'

/** Half-typed code is nearly always wrong. */
const PAUSE_MS = 600

const editors = new Map<Element, { cell: string; view: EditorView }>()
const inSight = new Set<Element>()
let isWanted = false
let isChecking = false
let timer: number | undefined

async function check(): Promise<void> {
  if (isChecking) return checkSoon()
  const checked = [...inSight].flatMap((dom) => editors.get(dom) ?? []).slice(0, MAX_CHECKED_CELLS)
  if (checked.length === 0) return
  const docs = checked.map(({ view }) => view.state.doc)
  isChecking = true
  const answer = await ask({ type: 'check', cells: checked.map(({ cell }) => cell) })
  isChecking = false
  answer?.forEach((problems, index) => {
    const { view } = checked[index]
    const { state } = view
    if (state.doc !== docs[index] || problems.length + diagnosticCount(state) === 0) return
    const diagnostics = problems.map(({ range, message }) => {
      const [from, to] = [offsetAt(state.doc, range.start), offsetAt(state.doc, range.end)]
      return { from, to, message, severity: 'warning' as const }
    })
    view.dispatch(setDiagnostics(state, diagnostics))
  })
}

function checkSoon(): void {
  if (!isWanted) return
  clearTimeout(timer)
  timer = window.setTimeout(() => void check(), PAUSE_MS)
}

const sight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) inSight.add(target)
    else inSight.delete(target)
  }
  checkSoon()
})

useNotebook.subscribe(({ notebook }, { notebook: before }) => {
  const [cells, old] = [notebook?.cells ?? [], before?.cells ?? []]
  const isSame =
    cells.length === old.length && cells.every((it, at) => it.source === old[at].source && it.type === old[at].type)
  if (!isSame) checkSoon()
})
useConnection.subscribe(checkSoon)
// An imported file may have been edited meanwhile.
addEventListener('focus', checkSoon)

export function warnings(cell: string): Extension {
  return [
    ViewPlugin.define((view) => {
      editors.set(view.dom, { cell, view })
      sight.observe(view.dom)
      return {
        destroy() {
          sight.unobserve(view.dom)
          editors.delete(view.dom)
          inSight.delete(view.dom)
        },
      }
    }),
    EditorView.domEventObservers({
      focus() {
        isWanted = true
        checkSoon()
      },
    }),
  ]
}
