import { X } from 'lucide-react'
import type { ReactElement } from 'react'
import { type Shown, useTape } from '../state/store.ts'
import { Check } from './Check.tsx'
import { Precision } from './Precision.tsx'
import { RestoreButton } from './Restore.tsx'
import { type Experiment, openExperiment, useExperiments } from './store.ts'
import { WhatIf } from './WhatIf.tsx'
import './experiments.css'

const EXPERIMENTS = {
  check: { label: 'Check numerically', View: Check },
  'what-if': { label: 'What if', View: WhatIf },
  precision: { label: 'Precision', View: Precision },
} as const

const KINDS = Object.keys(EXPERIMENTS) as Experiment[]

/** Opens an experiment. A tape file has no kernel to run one. */
export function ExperimentButtons({ shown: { source, history, info } }: { shown: Shown }): ReactElement | null {
  const isOpen = useExperiments(({ open }) => open !== undefined)
  if (isOpen || source.isFile || history.momentOps.length === 0) return null
  return (
    <div className="experiment-form experiment-buttons">
      {KINDS.filter((kind) => kind !== 'check' || history.pass !== undefined).map((kind) => (
        <button key={kind} className="button" onClick={() => openExperiment(kind)}>
          {EXPERIMENTS[kind].label}
        </button>
      ))}
      <RestoreButton recording={info.id} className="button" />
    </div>
  )
}

/** The inspector's section for the open experiment. It follows the selection. */
export function Experiments({ shown, open }: { shown: Shown; open: Experiment }): ReactElement {
  const selected = useTape((state) => state.selected)
  const { View } = EXPERIMENTS[open]
  return (
    <section className="experiment" aria-label="Experiment">
      <header>
        {KINDS.map((kind) => (
          <button key={kind} aria-pressed={kind === open} onClick={() => openExperiment(kind)}>
            {EXPERIMENTS[kind].label}
          </button>
        ))}
        <button className="is-last" aria-label="Close the experiment" onClick={() => openExperiment(undefined)}>
          <X size={14} />
        </button>
      </header>
      <View shown={shown} value={selected} />
    </section>
  )
}
