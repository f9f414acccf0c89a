import { search, searchKeymap } from '@codemirror/search'
import type { Extension } from '@codemirror/state'
import { keymap, lineNumbers } from '@codemirror/view'
import { type ReactNode, useEffect } from 'react'
import type { CellType } from '../../shared/notebook/document.ts'
import { Editor, type EditorHandle } from '../editor/Editor.tsx'
import { downloadFile } from './api.ts'
import { load, save, setText, useTextFile } from './text-file.ts'
import './text-page.css'

const STATES = { saved: 'saved', unsaved: 'saving…', conflict: 'not saved', failed: 'not saved' }

function languageOf(path: string): CellType {
  return /\.([mc]?[jt]s|json)$/i.test(path) ? 'code' : /\.md$/i.test(path) ? 'markdown' : 'raw'
}

function extensions(): Extension {
  const saveNow = { key: 'Mod-s', run: () => (void save(), true) }
  return [lineNumbers(), search({ top: true }), keymap.of([saveNow, ...searchKeymap])]
}

function takeKeyboard(editor: EditorHandle | null): void {
  editor?.focus()
}

/** The page for one of the user's own source or data files. */
export function TextPage({ path }: { path: string }): ReactNode {
  const { text, state, reason } = useTextFile()
  useEffect(() => {
    document.title = `${path} · Tapescope`
    void load(path)
  }, [path])

  if (text === undefined) {
    return (
      reason && (
        <main className="refusal" role="alert">
          <h1>This file cannot be opened</h1>
          <p>{reason}</p>
          <button className="button" onClick={() => downloadFile(path)}>
            Download
          </button>
        </main>
      )
    )
  }
  return (
    <div className="app">
      <header className="top-bar">
        <span className="brand">Tapescope</span>
        <span className="file-status">
          <span className="file-name">{path}</span>
          <span className="save-state" data-state={state} role="status" aria-label="File" aria-live="off">
            {STATES[state]}
          </span>
        </span>
      </header>
      {state === 'conflict' && (
        <div className="notice" role="alert">
          <span>
            <b>The file changed on disk, so saving is paused.</b> The version that you do not choose is lost.
          </span>
          <button className="button" onClick={() => void save(true)}>
            Keep this version
          </button>
          <button className="button" onClick={() => void load(path)}>
            Load the file
          </button>
        </div>
      )}
      {state !== 'conflict' && reason && (
        <div className="notice" role="alert">
          <span>{reason}</span>
          <button className="button" onClick={() => void (state === 'saved' ? load(path) : save())}>
            Try again
          </button>
        </div>
      )}
      <main className="text-page">
        <Editor
          ref={takeKeyboard}
          language={languageOf(path)}
          label={`Text of ${path}`}
          source={text}
          marks={undefined}
          keys={() => []}
          extensions={extensions}
          onChange={(typed) => setText(typed)}
          onVisitLine={() => {}}
        />
      </main>
    </div>
  )
}
