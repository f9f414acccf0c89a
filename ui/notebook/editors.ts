// The cells' editors, for commands that need a caret.
import type { Extension } from '@codemirror/state'
import { type EditorView, ViewPlugin } from '@codemirror/view'

const views = new Map<string | undefined, EditorView>()

export function editorOf(cell: string | undefined): EditorView | undefined {
  return views.get(cell)
}

export function registerEditor(cell: string): Extension {
  return ViewPlugin.define((view) => {
    views.set(cell, view)
    return { destroy: () => views.get(cell) === view && views.delete(cell) }
  })
}
