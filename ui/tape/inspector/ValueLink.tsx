import type { ReactElement } from 'react'
import type { History } from '../../../shared/recording/history.ts'
import { shortened } from '../graph/folding/outline.ts'
import { select } from '../state/store.ts'

/** A weight's path is given as the graph's folds are, as in `dense 1/kernel`. */
export function shortNameOf(history: History, value: number): string {
  return history.nameOf(value).split('/').map(shortened).join('/')
}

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
      <bdi>{label ?? shortNameOf(history, value)}</bdi>
    </button>
  )
}
