import type { ReactElement } from 'react'
import type { History } from '../../../shared/recording/history.ts'
import { shortened } from '../graph/folding/outline.ts'
import { select } from '../state/store.ts'

/** Selects a value. It shows the value's name unless it is given a label. */
export function ValueLink({
  history,
  value,
  label,
}: {
  history: History
  value: number
  label?: string
}): ReactElement {
  return (
    <button className="tape-link" onClick={() => select(label === undefined ? history.originalOf(value) : value)}>
      <bdi>{label ?? history.nameOf(value).split('/').map(shortened).join('/')}</bdi>
    </button>
  )
}
