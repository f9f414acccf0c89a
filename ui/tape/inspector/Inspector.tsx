import type { ReactElement } from 'react'
import { NONE } from '../../../shared/recording/format.ts'
import { sizeOf } from '../../../shared/shape.ts'
import { Experiments } from '../experiments/Experiments.tsx'
import { useExperiments } from '../experiments/store.ts'
import { Paths } from '../paths/Paths.tsx'
import { pickElement, usePickedElement } from '../state/picked.ts'
import { type Shown, useTape } from '../state/store.ts'
import { Derivation } from './Derivation.tsx'
import { Elements } from './Elements.tsx'
import { Overview } from './Overview.tsx'
import { Statistics } from './Statistics.tsx'
import './inspector.css'

function Selected({ shown, value }: { shown: Shown; value: number }): ReactElement {
  const time = useTape((state) => state.time)
  const shape = shown.history.shapeOf(value)
  const props = { shown, value, time, element: usePickedElement(shape) }
  return (
    <>
      <Derivation key={value} {...props} />
      <Statistics {...props} />
      {sizeOf(shape) > 1 && <Elements {...props} onPick={pickElement} />}
    </>
  )
}

export function Inspector({ shown }: { shown: Shown }): ReactElement {
  const selected = useTape((state) => state.selected)
  const open = useExperiments((state) => (shown.source.isFile ? undefined : state.open))
  return (
    <div className="inspector" role="group" aria-label="Inspector">
      {selected === NONE ? <Overview shown={shown} /> : <Selected shown={shown} value={selected} />}
      {open === undefined ? <Paths shown={shown} /> : <Experiments shown={shown} open={open} />}
    </div>
  )
}
