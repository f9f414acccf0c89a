import { type ReactNode, useEffect } from 'react'
import { Group, Panel, Separator, useDefaultLayout } from 'react-resizable-panels'
import type { SliderMove } from '../../shared/notebook/slider-display.ts'
import { BreakHere } from '../breakpoints/BreakHere.tsx'
import { PauseBar } from '../breakpoints/PauseBar.tsx'
import { handleKey } from '../commands/keys.ts'
import { Palette } from '../commands/Palette.tsx'
import { send, useConnection } from '../connection/socket.ts'
import { ConsolePane } from '../console/ConsolePane.tsx'
import { FilesPane } from '../files/FilesPane.tsx'
import { referencedFiles } from '../files/referenced-files.ts'
import { useFiles } from '../files/store.ts'
import { Course } from '../lessons/Course.tsx'
import { NotebookPane } from '../notebook/NotebookPane.tsx'
import { NotebookTape } from '../notebook/NotebookTape.tsx'
import { LocalFilesContext } from '../outputs/local-files.ts'
import { SliderMoves } from '../outputs/slider-moves.ts'
import { type LiveParts, LivePartsContext } from '../tape/index.ts'
import { WithTensors } from '../variables/live-tensors.ts'
import { VariablesList } from '../variables/VariablesList.tsx'
import './app.css'
import { Boundary } from './Boundary.tsx'
import { Confirmation } from './Confirmation.tsx'
import { Notices } from './Notices.tsx'
import { TopBar } from './TopBar.tsx'

const LIVE_PARTS: LiveParts = { Variables: VariablesList, WithTensors, BreakHere, Beginning: Course }
/** A projector leaves the tape too little room beside the usual width. */
const FIRST_CODE_WIDTH = Math.min(560, 0.44 * innerWidth)

function moveSlider(move: SliderMove): boolean {
  return send({ type: 'slide', move })
}

function Workbench(): ReactNode {
  const columns = useDefaultLayout({ id: 'columns' })
  const rows = useDefaultLayout({ id: 'rows' })
  return (
    <Group
      role="main"
      className="workbench"
      defaultLayout={columns.defaultLayout}
      onLayoutChanged={columns.onLayoutChanged}
    >
      <Panel id="code" defaultSize={FIRST_CODE_WIDTH} minSize={320}>
        <Group orientation="vertical" defaultLayout={rows.defaultLayout} onLayoutChanged={rows.onLayoutChanged}>
          <Panel id="notebook" minSize={120}>
            <SliderMoves value={moveSlider}>
              <LocalFilesContext value={referencedFiles}>
                <NotebookPane />
              </LocalFilesContext>
            </SliderMoves>
          </Panel>
          <Separator className="divider" aria-label="Resize the console" />
          <Panel id="console" defaultSize="18%" minSize={48}>
            <ConsolePane />
          </Panel>
        </Group>
      </Panel>
      <Separator className="divider" aria-label="Resize the notebook" />
      <Panel id="tape" minSize={320}>
        <Boundary what="The tape">
          <LivePartsContext value={LIVE_PARTS}>
            <NotebookTape />
          </LivePartsContext>
        </Boundary>
      </Panel>
    </Group>
  )
}

function Refusal({ reason }: { reason: string }): ReactNode {
  return (
    <main className="refusal" role="alert">
      <h1>This notebook cannot be opened</h1>
      <p>{reason}</p>
      <p className="muted">The file has not been changed.</p>
      <button className="button primary" onClick={() => location.reload()}>
        Try again
      </button>
    </main>
  )
}

export function App(): ReactNode {
  const connection = useConnection()
  const showsFiles = useFiles((files) => files.isOpen)
  useEffect(() => {
    addEventListener('keydown', handleKey)
    return () => removeEventListener('keydown', handleKey)
  }, [])

  const refusal = connection.state === 'refused' ? connection.reason : undefined
  return (
    <div className="app">
      {refusal === undefined && (
        <>
          <TopBar />
          <Notices />
          <PauseBar />
        </>
      )}
      <div className="app-body">
        {(showsFiles || refusal !== undefined) && <FilesPane />}
        {refusal === undefined ? <Workbench /> : <Refusal reason={refusal} />}
      </div>
      <Palette />
      <Confirmation />
    </div>
  )
}
