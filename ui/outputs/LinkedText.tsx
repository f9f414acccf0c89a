import type { ReactNode } from 'react'
import type { TensorSpan } from '../../shared/notebook/outputs.ts'
import { showTensor } from '../tape/index.ts'

/** The text of an object or array, in which each tensor leads to its place in the tape. */
export function LinkedText({ text, spans }: { text: string; spans: readonly TensorSpan[] }): ReactNode {
  return (
    <pre className="terminal-text">
      {spans.flatMap(({ start, end, tensorId }, at) => [
        text.slice(spans[at - 1]?.end ?? 0, start),
        <button key={start} className="tensor-link" title="Show in the tape" onClick={() => showTensor(tensorId)}>
          {text.slice(start, end)}
        </button>,
      ])}
      {text.slice(spans.at(-1)?.end)}
    </pre>
  )
}
