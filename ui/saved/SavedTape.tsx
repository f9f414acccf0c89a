import { type ReactElement, useEffect, useState } from 'react'
import { Group, Panel, Separator } from 'react-resizable-panels'
import { TAPE_FILE_PATH } from '../../shared/protocol/client.ts'
import { TapeFile } from '../../shared/tape-file/reader.ts'
import { Boundary } from '../app/Boundary.tsx'
import { TapePanel } from '../tape/index.ts'
import { current } from '../tape/state/connection.ts'
import { reasonOf } from '../tape/state/source.ts'
import './saved.css'
import { SourcePane } from './SourcePane.tsx'

async function fetchTape(): Promise<TapeFile> {
  const response = await fetch(`${TAPE_FILE_PATH}${location.search}`)
  if (!response.ok) throw new Error(await response.text())
  return new TapeFile(new Uint8Array(await response.arrayBuffer()))
}

function Viewer({ file }: { file: TapeFile }): ReactElement {
  // This runs after the panel's own effect has made the connection.
  useEffect(() => {
    const { opensAt } = file.about
    if (file.runs.some((run) => run.recordings.some(({ id }) => id === opensAt))) current.connection?.pick(opensAt!)
  }, [file])
  return (
    <Group className="workbench">
      <Panel id="source" defaultSize={480} minSize={200}>
        <Boundary what="The code">
          <SourcePane file={file} />
        </Boundary>
      </Panel>
      <Separator className="divider" aria-label="Resize the source" />
      <Panel id="tape" minSize={320}>
        <Boundary what="The tape">
          <TapePanel source={file} />
        </Boundary>
      </Panel>
    </Group>
  )
}

/** The page for `tapescope FILE.tape`: the viewer beside the code, with no kernel. */
export function SavedTape({ name }: { name: string }): ReactElement {
  const [file, setFile] = useState<TapeFile | string>()
  useEffect(() => {
    document.title = `${name} · Tapescope`
    void fetchTape().catch(reasonOf).then(setFile)
  }, [name])

  if (typeof file === 'string') {
    return (
      <main className="refusal" role="alert">
        <h1>{name} cannot be opened</h1>
        <p>{file}</p>
      </main>
    )
  }
  return (
    <div className="app">
      <header className="top-bar">
        <span className="brand">Tapescope</span>
        <span className="file-status">
          <span className="file-name">{name}</span>
        </span>
        <span className="saved-note" role="status">
          {file ? 'saved recording · read-only' : 'opening…'}
        </span>
      </header>
      {file && file.about.leftOut.length > 0 && (
        <div className="notice" role="note">
          <span>{file.about.leftOut.join(' ')}</span>
        </div>
      )}
      {file && <Viewer file={file} />}
    </div>
  )
}
