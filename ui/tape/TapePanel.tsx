import { Fragment, type KeyboardEvent, type ReactElement, use, useEffect, useId, useRef } from 'react'
import { ComponentPicker } from './devices/Components.tsx'
import { DevicesView } from './devices/DevicesView.tsx'
import { FindingsCount, FindingsView } from './findings/Findings.tsx'
import { FlowView } from './flow/FlowView.tsx'
import { GraphView } from './graph/GraphView.tsx'
import { Inspector } from './inspector/Inspector.tsx'
import { LivePartsContext } from './live-parts.ts'
import { Notices } from './Notices.tsx'
import { OpsTable } from './ops/OpsTable.tsx'
import { PassPicker, RecordingPicker } from './RecordingPicker.tsx'
import { SaveButton } from './SaveButton.tsx'
import { Connection, current } from './state/connection.ts'
import type { TapeSource } from './state/source.ts'
import { type Tab, useTape } from './state/store.ts'
import { TensorView } from './tensor/TensorView.tsx'
import { onReplayKey, Timeline } from './timeline/Timeline.tsx'
import './tape.css'

const TABS: readonly Tab[] = ['Graph', 'Ops', 'Tensor', 'Gradient flow', 'Devices', 'Findings']

function Tabs({ panelId }: { panelId: string }): ReactElement {
  const active = useTape((state) => state.tab)
  const tabs: readonly Tab[] = use(LivePartsContext) ? [...TABS, 'Variables'] : TABS
  const onKeyDown = (event: KeyboardEvent<HTMLElement>): void => {
    if (event.key !== 'ArrowLeft' && event.key !== 'ArrowRight') return
    const index = (tabs.indexOf(active) + (event.key === 'ArrowRight' ? 1 : tabs.length - 1)) % tabs.length
    useTape.setState({ tab: tabs[index] })
    event.currentTarget.querySelectorAll('button')[index].focus()
  }
  return (
    <div className="tape-tabs" role="tablist" aria-label="Views of the tape" onKeyDown={onKeyDown}>
      {tabs.map((tab) => (
        <button
          key={tab}
          role="tab"
          aria-selected={tab === active}
          aria-controls={panelId}
          tabIndex={tab === active ? 0 : -1}
          onClick={() => useTape.setState({ tab })}
        >
          {tab}
          {tab === 'Findings' && <FindingsCount />}
        </button>
      ))}
    </div>
  )
}

function NothingRecorded(): ReactElement {
  return (
    <div className="tape-empty">
      <h2>Nothing recorded yet</h2>
      <p>
        Run a cell that uses tensors. Its ops appear here with their values, and a backward pass adds the gradients.
      </p>
      <pre>{'const f = (x) => x.square().add(x.sin())\ntf.grad(f)(tf.scalar(3))'}</pre>
    </div>
  )
}

/** The tape viewer. It fills its box, and a page has one. `note` says where the recordings come from. */
export function TapePanel({ source, note }: { source: TapeSource; note?: string }): ReactElement {
  const shown = useTape((state) => state.shown)
  const tab = useTape((state) => state.tab)
  const live = use(LivePartsContext)
  // The flow, the findings and the variables are of no one recording, so they have no timeline and no inspector.
  const whole =
    tab === 'Variables' ? (
      live && <live.Variables />
    ) : tab === 'Findings' ? (
      <FindingsView />
    ) : (
      <FlowView source={source} />
    )
  const View =
    tab === 'Gradient flow' || tab === 'Findings' || tab === 'Variables'
      ? undefined
      : { Graph: GraphView, Ops: OpsTable, Tensor: TensorView, Devices: DevicesView }[tab]
  const Beginning = live?.Beginning ?? Fragment
  const panelId = useId()
  const view = useRef<HTMLDivElement>(null)
  useEffect(() => {
    // As state, this would draw the whole panel twice more for each recording.
    const connection = new Connection(source, (isBusy) => view.current?.setAttribute('aria-busy', String(isBusy)))
    current.connection = connection
    return () => {
      connection.close()
      current.connection = undefined
    }
  }, [source])

  return (
    <section className="tape" aria-label="Tape" tabIndex={-1} onKeyDown={View && onReplayKey}>
      <h2 className="for-screen-readers">Tape</h2>
      <header className="tape-header">
        <Tabs panelId={panelId} />
        {shown && <PassPicker shown={shown} />}
        {shown && <RecordingPicker shown={shown} />}
        {shown && <SaveButton shown={shown} />}
      </header>
      {note !== undefined && (
        <p className="tape-notice" role="note">
          {note}
        </p>
      )}
      <Notices />
      {View && shown && <ComponentPicker shown={shown} />}
      <div ref={view} className="tape-view" id={panelId} role="tabpanel" aria-label={tab}>
        {View === undefined ? (
          whole
        ) : shown ? (
          <View shown={shown} />
        ) : tab === 'Devices' ? (
          <DevicesView shown={undefined} />
        ) : (
          <Beginning>
            <NothingRecorded />
          </Beginning>
        )}
      </div>
      {View && shown && <Timeline history={shown.history} />}
      {View && shown && <Inspector shown={shown} />}
    </section>
  )
}
