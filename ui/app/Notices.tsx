import { type ReactNode, useEffect, useState } from 'react'
import { foreignLanguageOf } from '../../shared/notebook/document.ts'
import type { ClientMessage } from '../../shared/protocol/client.ts'
import { send, useConnection } from '../connection/socket.ts'
import { useStatus } from '../connection/status.ts'
import { useNotebook } from '../notebook/store.ts'

/** Most interrupts and lost connections are over sooner than this, and need no notice. */
const PATIENCE_MS = 2000

interface NoticeProps {
  readonly children: ReactNode
  readonly actions?: Readonly<Record<string, ClientMessage>>
}

function Notice({ children, actions = {} }: NoticeProps): ReactNode {
  return (
    <div className="notice" role="alert">
      <span>{children}</span>
      {Object.entries(actions).map(([label, message]) => (
        <button key={label} className="button" onClick={() => send(message)}>
          {label}
        </button>
      ))}
    </div>
  )
}

function Delayed({ children }: { children: ReactNode }): ReactNode {
  const [isDue, setDue] = useState(false)
  useEffect(() => {
    const timer = setTimeout(() => setDue(true), PATIENCE_MS)
    return () => clearTimeout(timer)
  }, [])
  return isDue && children
}

/** What needs the user's attention, across the top of the page. */
export function Notices(): ReactNode {
  const { kernel, save } = useStatus()
  const isLost = useConnection((connection) => connection.state === 'lost')
  const language = useNotebook(({ notebook }) => notebook && foreignLanguageOf(notebook))
  const restart = { 'Start a new kernel': { type: 'restart' } } as const

  if (isLost) {
    return (
      <Delayed key="lost">
        <Notice>
          <b>The server cannot be reached.</b> This page keeps your edits and keeps trying. If you started Tapescope
          again, open the new URL that it printed: on the same port, your edits follow you there.
        </Notice>
      </Delayed>
    )
  }
  return (
    <>
      {kernel.state === 'dead' && (
        <Notice actions={restart}>
          <b>{kernel.reason}</b> Its variables are gone, but your cells and outputs are safe.
        </Notice>
      )}
      {kernel.state === 'interrupting' && (
        <Delayed>
          <Notice actions={restart}>
            <b>Still stopping.</b> The code is inside a long call that cannot be interrupted. Wait for it, or lose the
            variables.
          </Notice>
        </Delayed>
      )}
      {save.state === 'conflict' && (
        <Notice
          actions={{
            'Keep this version': { type: 'resolve-conflict', keep: 'page' },
            'Load the file': { type: 'resolve-conflict', keep: 'disk' },
          }}
        >
          <b>The file changed on disk, so saving is paused.</b> The version that you do not choose is kept as a copy.
        </Notice>
      )}
      {save.state === 'failed' && (
        <Notice actions={{ 'Try again': { type: 'save' } }}>
          <b>The notebook could not be saved: {save.reason}.</b> The file on disk is whole, and saving is tried again
          every few seconds.
        </Notice>
      )}
      {language && (
        <Notice>This is a {language} notebook. You can read and edit it, but cells run as TypeScript.</Notice>
      )}
    </>
  )
}
