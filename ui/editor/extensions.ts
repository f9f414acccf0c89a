import { closeBrackets, closeBracketsKeymap } from '@codemirror/autocomplete'
import { defaultKeymap, history, historyKeymap, indentWithTab } from '@codemirror/commands'
import { javascript } from '@codemirror/lang-javascript'
import { markdown } from '@codemirror/lang-markdown'
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from '@codemirror/language'
import { EditorState, type Extension, Prec } from '@codemirror/state'
import { EditorView, highlightSpecialChars, type KeyBinding, keymap, lineNumbers } from '@codemirror/view'
import { tags } from '@lezer/highlight'
import type { CellType } from '../../shared/notebook/document.ts'
import { MAX_CLIENT_MESSAGE_BYTES } from '../../shared/protocol/client.ts'
import { highlights } from './highlights.ts'
import { lineMarks } from './line-marks.ts'

/** A UTF-16 code unit takes at most three bytes, so a cell of this length always fits in a message. */
export const MAX_SOURCE_LENGTH = MAX_CLIENT_MESSAGE_BYTES / 4

export const syntaxColours = HighlightStyle.define([
  { tag: tags.keyword, color: 'var(--syntax-keyword)' },
  { tag: [tags.literal, tags.null, tags.monospace], color: 'var(--syntax-literal)' },
  { tag: [tags.typeName, tags.link], color: 'var(--syntax-type)' },
  { tag: [tags.comment, tags.processingInstruction], color: 'var(--text-muted)' },
  { tag: [tags.heading, tags.strong], fontWeight: '700' },
  { tag: tags.emphasis, fontStyle: 'italic' },
])

const lengthLimit = EditorState.changeFilter.of(({ newDoc, startState }) => {
  if (newDoc.length <= Math.max(MAX_SOURCE_LENGTH, startState.doc.length)) return true
  alert(
    `A cell holds at most ${MAX_SOURCE_LENGTH.toLocaleString('en')} characters. Put the text in a file and read it.`,
  )
  return false
})

const LANGUAGES: Readonly<Record<CellType, Extension>> = {
  code: [
    javascript({ typescript: true }),
    lineNumbers(),
    indentOnInput(),
    bracketMatching(),
    closeBrackets(),
    lineMarks,
  ],
  markdown: markdown(),
  raw: [],
}

export function editorExtensions(language: CellType, keys: readonly KeyBinding[]): Extension {
  return [
    LANGUAGES[language],
    Prec.highest(keymap.of(keys)),
    keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, indentWithTab]),
    history(),
    highlights,
    highlightSpecialChars(),
    syntaxHighlighting(syntaxColours),
    EditorView.lineWrapping,
    // Tab indents inside an editor, so tabbing through the page stops at the cell, and Enter goes in.
    EditorView.contentAttributes.of({ tabindex: '-1' }),
    lengthLimit,
  ]
}
