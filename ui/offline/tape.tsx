// The viewer that Jupyter shows under a cell, in a frame.
import '../connection/no-eval.ts'
import '../theme.css'
import { createRoot } from 'react-dom/client'
import { TapeFile } from '../../shared/tape-file/reader.ts'
import { Boundary } from '../app/Boundary.tsx'
import { TapePanel } from '../tape/index.ts'
import { pageContent } from './content.ts'
import './offline.css'

const bytes = Uint8Array.from(atob(pageContent<'tape'>().bytes), (character) => character.charCodeAt(0))
createRoot(document.getElementById('root')!).render(
  <div className="framed-tape">
    <Boundary what="The tape">
      <TapePanel source={new TapeFile(bytes)} />
    </Boundary>
  </div>,
)
