import { type ReactNode, useEffect } from 'react'
import type { Pause } from '../../shared/breakpoints/messages.ts'
import { useNotebook } from '../notebook/store.ts'
import { followLatest, showValue } from '../tape/index.ts'
import './breakpoints.css'
import { resume, useDebug } from './store.ts'
import { describeLine, describeReason } from './wording.ts'

const ACTIONS = [
  { action: 'continue', label: 'Continue', keys: 'F8', title: 'Run on to the next breakpoint' },
  { action: 'step', label: 'Step', keys: 'F10', title: 'Run one op, or one backward step' },
  { action: 'abort', label: 'Abort', keys: 'Shift+F8', title: 'Stop the run, and keep the variables' },
] as const

function resumeOnKey(event: KeyboardEvent): void {
  const pressed = ACTIONS.find(({ keys }) => keys === `${event.shiftKey ? 'Shift+' : ''}${event.key}`)
  if (pressed === undefined || event.ctrlKey || event.metaKey || event.altKey) return
  event.preventDefault()
  event.stopPropagation()
  resume(pressed.action)
}

function reveal({ place, direction }: Pause): void {
  if (place !== undefined) void showValue(place.recording, place.value, direction)
}

function Paused({ pause }: { pause: Pause }): ReactNode {
  const cells = useNotebook(({ notebook }) => notebook?.cells)
  useEffect(() => reveal(pause), [pause])
  useEffect(() => {
    // Capturing, because the console would keep function keys to itself.
    addEventListener('keydown', resumeOnKey, true)
    return () => {
      removeEventListener('keydown', resumeOnKey, true)
      followLatest()
    }
  }, [])

  const what = pause.direction === 'forward' ? pause.op : `the backward step of ${pause.op}`
  const where = pause.site === undefined ? '' : ` on ${describeLine(pause.site, cells ?? [])}`
  return (
    <section className="pause-bar" aria-label="Pause" data-direction={pause.direction}>
      <p role="status">
        <b>{`Paused after ${what}${where}.`}</b> {describeReason(pause)}
        {pause.place === undefined && ' The recording is full, but the console has $node.'}
      </p>
      {pause.place !== undefined && (
        <button className="tape-link" title="Select the paused op in the tape" onClick={() => reveal(pause)}>
          Show
        </button>
      )}
      <div className="pause-actions">
        {ACTIONS.map(({ action, label, keys, title }) => (
          <button
            key={action}
            className={action === 'continue' ? 'button primary' : 'button'}
            title={title}
            aria-keyshortcuts={keys}
            onClick={() => resume(action)}
          >
            {label}
            <kbd aria-hidden>{keys}</kbd>
          </button>
        ))}
      </div>
    </section>
  )
}

/** Says where code is paused and why, and keeps the tape on that op. */
export function PauseBar(): ReactNode {
  const pause = useDebug((state) => state.shownPause)
  return pause && <Paused pause={pause} />
}
